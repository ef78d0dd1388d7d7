#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "tuner/backend/backend.hpp"
#include "tuner/backend/variant.hpp"

namespace tuner {

// Compiled code that outlasts a run, as files in a private folder of bounded size. Any of them may
// go or be damaged at any time, and nothing here fails: the code is then compiled again.
class CodeStore {
 public:
  struct Entry {
    Binary binary;
    double seconds = 0;  // That it took to compile.
  };

  // For one template and one compiler. Throws InputError for a bad $TUNER_CODE_STORE_MB.
  CodeStore(const Template& kt, const Backend& backend, std::filesystem::path worker_program);

  std::optional<Entry> find(const Program& program);
  void keep(const Program& program, const Entry& entry);
  // These two are of a variant that shared its compile. `alone` is its program by itself.
  std::optional<Variant> find_shared(const Program& alone);
  void keep_shared(const Program& alone, const Variant& variant);

 private:
  static constexpr std::size_t parts = 64;

  bool is_open();
  [[nodiscard]] std::string key_of(const Program& program, bool with_lines) const;
  [[nodiscard]] std::filesystem::path path_of(const std::string& key) const;
  std::optional<std::string> read(const std::string& key);
  void write(const std::string& key, const std::string& bytes);

  const Template& kt_;
  const Backend& backend_;
  std::filesystem::path worker_program_;
  std::uintmax_t part_bytes_;  // Each subfolder has its share, so that none takes long to tidy.
  std::optional<std::filesystem::path> folder_;  // Once it has been looked for; empty if unusable.
  std::string identity_;
  std::array<std::uintmax_t, parts> room_{};  // What may be written before a subfolder is tidied.
  std::map<std::string, std::weak_ptr<const std::string>> images_;
};

}  // namespace tuner
