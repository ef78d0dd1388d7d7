#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/support/error.hpp"

namespace tuner::formats {

// A JSON value that knows its place in the file.
struct JsonNode {
  enum class Kind : std::uint8_t { null, boolean, number, string, array, object };

  Kind kind = Kind::null;
  std::string key;   // Of a member of an object.
  std::string text;  // Of a string. A number or a boolean as written.
  double number = 0;
  std::vector<JsonNode> items;
  std::size_t offset = 0;

  // The member of that name, or a null.
  [[nodiscard]] const JsonNode& operator[](std::string_view name) const;
  explicit operator bool() const { return kind != Kind::null; }
  // One in quotes counts too.
  [[nodiscard]] bool is_number() const;
  [[nodiscard]] bool is_container() const { return kind == Kind::array || kind == Kind::object; }
};

// JSON as Python writes it: NaN and Infinity are allowed, and read as empty strings.
class JsonFile {
 public:
  // Sees each finished item of a member of the root. Returns true to leave it out of the tree, so
  // that a long list of results is never in memory whole.
  using Taker =
      std::function<bool(const JsonNode& root, const JsonNode& list, const JsonNode& item)>;

  JsonFile(std::string text, std::string name);
  // Throws InputError, but not for a text that only ends too soon.
  void parse(const Taker& take = nullptr);

  // Of a file that is cut short, the parts that were finished and the containers round them.
  [[nodiscard]] const JsonNode& root() const { return root_; }
  [[nodiscard]] bool cut_short() const { return cut_short_; }

  [[nodiscard]] Position position(std::size_t offset) const;
  [[nodiscard]] Position end() const { return position(text_.size()); }
  [[noreturn]] void fail(const JsonNode& node, std::string_view message,
                         std::string_view hint = {}) const;

 private:
  std::string text_;
  std::string name_;
  JsonNode root_;
  bool cut_short_ = false;
};

}  // namespace tuner::formats
