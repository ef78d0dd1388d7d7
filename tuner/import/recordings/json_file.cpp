#include "tuner/import/recordings/json_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <istream>
#include <nlohmann/json.hpp>

#include "tuner/support/cell_text.hpp"

namespace tuner::formats {
namespace {

constexpr std::size_t deepest_json = 64;

std::optional<double> finite_number(std::string_view text) {
  const auto number = parse_real(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

// With text of the same length, so that positions stay true.
void blank_non_numbers(std::string& text) {
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '\\') ++at;
    if (c == '"') in_string = !in_string;
    if (in_string || (c != 'N' && c != 'I' && c != '-')) continue;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (text.compare(at, word.size(), word) != 0) continue;
      text.replace(at, word.size(), fmt::format("{:{}}", "\"\"", word.size()));
      ++at;
      break;
    }
  }
}

// The parser's events carry no position, but the buffer that it reads from knows one.
class TreeReader : public std::streambuf, public nlohmann::json::json_sax_t {
 public:
  using Kind = JsonNode::Kind;

  TreeReader(std::string& text, const JsonFile& file, const JsonFile::Taker& take)
      : text_(text), file_(file), take_(take), open_(1) {
    setg(text.data(), text.data(), text.data() + text.size());
  }

  JsonNode finish() {
    while (open_.size() > 1) {
      JsonNode unfinished = std::move(open_.back());
      open_.pop_back();
      open_.back().items.push_back(std::move(unfinished));
    }
    return open_[0].items.empty() ? JsonNode() : std::move(open_[0].items.front());
  }

  bool null() override { return add(start(Kind::null)); }
  bool boolean(bool value) override {
    return scalar(Kind::boolean, fmt::format("{}", value), value);
  }
  bool number_integer(std::int64_t value) override { return integer(value); }
  bool number_unsigned(std::uint64_t value) override { return integer(value); }
  bool number_float(double value, const std::string& text) override {
    return scalar(Kind::number, text, value);
  }
  bool string(std::string& value) override {
    const double number = finite_number(value).value_or(0);
    return scalar(Kind::string, std::move(value), number);
  }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Kind::object); }
  bool start_array(std::size_t /*size*/) override { return open(Kind::array); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(std::string& name) override {
    key_ = std::move(name);
    passed_ = gptr() - eback();
    return true;
  }

  bool parse_error(std::size_t read, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    if (read > text_.size()) return false;
    std::string_view reason = error.what();
    const std::size_t dash = reason.find(" - ");
    reason.remove_prefix(dash != std::string_view::npos ? dash + 3 : reason.find("] ") + 2);
    throw InputError(
        file_.position(read - 1),
        fmt::format("this is not JSON: {}", reason.substr(0, reason.find("; last read"))), {});
  }

 private:
  JsonNode start(Kind kind) {
    JsonNode node{.kind = kind,
                  .key = std::exchange(key_, {}),
                  .offset = text_.find_first_not_of(" \t\r\n,:", passed_)};
    passed_ = gptr() - eback();
    return node;
  }

  bool scalar(Kind kind, std::string text, double number) {
    JsonNode node = start(kind);
    node.text = std::move(text);
    node.number = number;
    return add(std::move(node));
  }

  bool integer(auto value) {
    return scalar(Kind::number, std::to_string(value), static_cast<double>(value));
  }

  bool open(Kind kind) {
    open_.push_back(start(kind));
    if (open_.size() > deepest_json + 1) {
      file_.fail(open_.back(), fmt::format("JSON may nest at most {} deep", deepest_json));
    }
    return true;
  }

  bool close() {
    passed_ = gptr() - eback();
    JsonNode node = std::move(open_.back());
    open_.pop_back();
    return add(std::move(node));
  }

  bool add(JsonNode node) {
    const bool taken = take_ && open_.size() == 3 && take_(open_[1], open_[2], node);
    if (!taken) open_.back().items.push_back(std::move(node));
    return true;
  }

  const std::string& text_;
  const JsonFile& file_;
  const JsonFile::Taker& take_;
  std::vector<JsonNode> open_;  // A holder for the root, then the containers not yet closed.
  std::string key_;
  std::size_t passed_ = 0;
};

}  // namespace

const JsonNode& JsonNode::operator[](std::string_view name) const {
  static const JsonNode none;
  const auto found = std::ranges::find(items, name, &JsonNode::key);
  return found == items.end() ? none : *found;
}

bool JsonNode::is_number() const {
  return kind == Kind::number || (kind == Kind::string && finite_number(text));
}

JsonFile::JsonFile(std::string text, std::string name)
    : text_(std::move(text)), name_(std::move(name)) {
  // A crash can leave a file's last block filled with zeros.
  text_.erase(text_.find_last_not_of(std::string_view("\0 \t\r\n", 5)) + 1);
  blank_non_numbers(text_);
}

void JsonFile::parse(const Taker& take) {
  TreeReader reader(text_, *this, take);
  std::istream stream(&reader);
  cut_short_ =
      !nlohmann::json::sax_parse<std::istream&, nlohmann::json::json_sax_t>(stream, &reader);
  root_ = reader.finish();
}

Position JsonFile::position(std::size_t offset) const {
  const std::string_view before = std::string_view(text_).substr(0, offset);
  return {name_, static_cast<int>(std::ranges::count(before, '\n') + 1),
          static_cast<int>(before.size() - before.rfind('\n'))};
}

void JsonFile::fail(const JsonNode& node, std::string_view message, std::string_view hint) const {
  throw InputError(position(node.offset), message, hint);
}

}  // namespace tuner::formats
