#include "tuner/language/arrays/npy_header.hpp"

#include <fmt/core.h>

#include <bit>
#include <charconv>

#include "tuner/language/syntax/token.hpp"
#include "tuner/language/syntax/wording.hpp"

namespace tuner {
namespace {

constexpr std::string_view save_hint = "write it with numpy.save";
constexpr std::size_t longest_header = 1 << 20;
constexpr int deepest_header = 32;

// A Python literal: a word, a number, a string without its quotes, or brackets round `items`.
struct Python {
  std::string_view text;
  std::vector<Python> items;  // Keys and values alternate in a dict.
  bool is_group = false;
};

class HeaderReader {
 public:
  explicit HeaderReader(const FileData& file) : file_(file) {}

  NpyArray read(std::string_view header) {
    tokens_ = tokenize(header);
    const Python dict = parse(0);
    read_dtype(field(dict, "descr"), array_);
    array_.is_fortran = field(dict, "fortran_order").text == "True";
    array_.shape = extents(field(dict, "shape"));
    for (const std::size_t extent : array_.shape) array_.count = product(array_.count, extent);
    return array_;
  }

  [[nodiscard]] std::size_t product(std::size_t left, std::size_t right) const {
    std::size_t result = 0;
    if (__builtin_mul_overflow(left, right, &result)) fail_damaged();
    return result;
  }

 private:
  [[noreturn]] void fail_damaged() const { fail_npy(file_, "has a damaged header", save_hint); }

  Python parse(int depth) {
    if (next_ == tokens_.size() || depth > deepest_header) fail_damaged();
    const Token& token = tokens_[next_++];
    if (token.kind == Token::Kind::string || token.kind == Token::Kind::character) {
      const std::size_t open = token.text.find(token.text.back());
      return {token.text.substr(open + 1, token.text.size() - open - 2)};
    }
    Python value{token.text, {}, token.opens()};
    while (value.is_group && !token_at(tokens_, next_).closes()) {
      value.items.push_back(parse(depth + 1));
      if (token_at(tokens_, next_).is_any({",", ":"})) ++next_;
    }
    if (value.is_group) ++next_;
    return value;
  }

  [[nodiscard]] const Python& field(const Python& dict, std::string_view key) const {
    for (std::size_t index = 0; index + 1 < dict.items.size(); index += 2) {
      if (dict.items[index].text == key) return dict.items[index + 1];
    }
    fail_damaged();
  }

  [[nodiscard]] std::size_t number(std::string_view text) const {
    if (text.ends_with('L')) text.remove_suffix(1);  // As Python 2 wrote them.
    std::size_t value = 0;
    const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
    if (result.ec != std::errc{} || result.ptr != text.data() + text.size()) fail_damaged();
    return value;
  }

  [[nodiscard]] std::vector<std::size_t> extents(const Python& shape) const {
    if (!shape.is_group) return {number(shape.text)};
    if (shape.items.size() > 64) fail_damaged();  // NumPy's own limit.
    std::vector<std::size_t> all;
    all.reserve(shape.items.size());
    for (const Python& item : shape.items) all.push_back(number(item.text));
    return all;
  }

  void read_dtype(const Python& descr, NpyArray& array) const {
    if (descr.is_group) return read_fields(descr, array);
    std::string_view text = descr.text;
    array.dtype = text;
    array.is_swapped = text.starts_with(std::endian::native == std::endian::little ? '>' : '<');
    if (text.find_first_of("<>|=") == 0) text.remove_prefix(1);
    if (text.starts_with('O')) {
      fail_npy(file_, "holds pickled Python objects", "save an array of numbers");
    }
    if (text.find_first_of("biufcVS") != 0) {
      fail_npy(file_, "has the unsupported dtype " + quote(descr.text), "save an array of numbers");
    }
    array.kind = text.front() == 'S' ? 'V' : text.front();
    array.item_bytes = number(text.substr(1));
  }

  // A list of (name, dtype) or (name, dtype, shape), padding included.
  void read_fields(const Python& fields, NpyArray& array) const {
    array.dtype = "structured";
    for (const Python& entry : fields.items) {
      if (entry.items.size() < 2) fail_damaged();
      NpyArray member;
      read_dtype(entry.items[1], member);
      if (member.is_swapped) {
        fail_npy(file_, "has fields in the other byte order", "convert them with astype");
      }
      if (entry.items.size() > 2) {
        for (const std::size_t extent : extents(entry.items[2])) {
          member.item_bytes = product(member.item_bytes, extent);
        }
      }
      if (__builtin_add_overflow(array.item_bytes, member.item_bytes, &array.item_bytes)) {
        fail_damaged();
      }
    }
  }

  const FileData& file_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  NpyArray array_;
};

void check_magic(const FileData& file, std::string_view bytes) {
  if (bytes.starts_with("\x93NUMPY")) return;
  if (bytes.starts_with("PK")) {
    fail_npy(file, "is a .npz or other zip archive", "save each array alone, with numpy.save");
  }
  fail_npy(file, bytes.starts_with('\x80') ? "is a pickle, not a .npy file" : "is not a .npy file",
           save_hint);
}

}  // namespace

NpyArray read_npy_header(const FileData& file) {
  if (!file.contents) {
    fail_npy(file, "is not stored with the template", "name the template by its path");
  }
  std::string_view rest = *file.contents;
  check_magic(file, rest);
  const auto take = [&](std::size_t count) {
    if (count > rest.size()) {
      fail_npy(file, fmt::format("is truncated: {} bytes are missing", count - rest.size()),
               "write or copy it again");
    }
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  };
  const int version = static_cast<unsigned char>(take(8)[6]);
  if (version < 1 || version > 3) {
    fail_npy(file, fmt::format("has the unknown format version {}", version), save_hint);
  }
  std::size_t length = 0;
  for (int byte = 0; byte < (version == 1 ? 2 : 4); ++byte) {
    length |= std::size_t{static_cast<unsigned char>(take(1)[0])} << (8 * byte);
  }
  if (length > longest_header) fail_npy(file, "has a header over the limit of 1 MiB", save_hint);
  HeaderReader reader(file);
  NpyArray array = reader.read(take(length));
  array.data = take(reader.product(array.count, array.item_bytes));
  return array;
}

void fail_npy(const FileData& file, std::string_view message, std::string_view hint) {
  throw InputError(file.position, fmt::format("'{}' {}", file.path, message), hint);
}

}  // namespace tuner
