#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/language/syntax/token.hpp"
#include "tuner/language/template.hpp"
#include "tuner/support/hash.hpp"

namespace tuner {

// Follows the includes that a template leaves to the compiler, to tell when those headers change.
// It errs towards too many: it ignores #if, and reads a header in every folder that has it. It
// passes over CUDA's own headers and the standard ones, which go by the compiler's version.
class OutsideHeaders {
 public:
  explicit OutsideHeaders(const Template& kt);

  // A header that is read although the template does not include it.
  void add(std::string name) { requests_.push_back({std::move(name)}); }
  // Of the headers asked for so far, as between the quotes or brackets.
  [[nodiscard]] std::vector<std::string> names() const;

  // Of the tokens of all that they lead to, wherever the folders are. Empty if none is found.
  std::string digest(const std::vector<std::filesystem::path>& folders) &&;

 private:
  struct Request {
    std::string name;              // Of a header, or in computed_, of a macro.
    std::filesystem::path beside;  // The folder of the outside header that asks, if one does.
  };

  void scan(Tokens tokens, const std::filesystem::path& folder);
  void request(Tokens operand, const std::filesystem::path& folder);
  bool expand_macros();
  void read(const std::filesystem::path& file);
  void read_tree(const std::filesystem::path& folder);

  std::vector<Request> requests_;
  std::vector<Request> computed_;
  // What each macro is defined as: a header with its quotes, another macro, or "" for all else.
  std::map<std::string, std::set<std::string>> bodies_;
  std::set<std::pair<std::string, std::filesystem::path>> expanded_;
  std::set<std::filesystem::path> unclear_folders_;  // With an include that could name any file.
  std::set<std::filesystem::path> files_;
  Hasher hasher_;
};

// The part of the key for the outside headers whose place the environment or an option gives, as
// CPATH does. Empty if there are none.
std::string digest_of_named_headers(const Template& kt);

}  // namespace tuner
