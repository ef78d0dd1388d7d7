#include "tuner/language/key.hpp"

#include <algorithm>
#include <bit>
#include <filesystem>

#include "tuner/language/arrays/given_reference.hpp"
#include "tuner/language/expression/expression_tree.hpp"
#include "tuner/language/syntax/token.hpp"
#include "tuner/support/hash.hpp"

namespace tuner {
namespace {

// What is added here, and in what order, is frozen: a change would orphan every stored result.
class KeyWriter {
 public:
  explicit KeyWriter(const Template& kt) : kt_(kt) {}

  std::string write() {
    hasher_.add(kt_.code.digest);
    add_all(kt_.sizes);
    add_all(kt_.buffers);
    add_all(kt_.values);
    add_all(kt_.launches);
    add_all(kt_.references);
    add_all(kt_.verify_lines);
    add_all(kt_.archs);
    hasher_.add(std::ssize(kt_.options));
    for (const Snippet& flag : kt_.options) add(flag.text);
    for (const InPlace& pair : kt_.in_place)
      hasher_.add("inplace").add(pair.output).add(pair.input);
    if (kt_.reference_is_on_host()) add_host_code();
    add_if_any("workspace", kt_.most_workspace);
    add_if_any("error", kt_.most_error);
    add_if_any("recorded", kt_.recorded);
    return hasher_.hex();
  }

  std::string write_baseline() {
    add_all(kt_.baseline);
    add(libraries_stamp(kt_));
    add_host_code();
    return hasher_.hex();
  }

 private:
  void add_host_code() {
    hasher_.add("host").add(kt_.code.host_digest);
    add_all(kt_.link_options);
  }

  template <class Items>
  void add_all(const Items& items) {
    hasher_.add(std::ssize(items));
    for (const auto& item : items) add(item);
  }

  template <class... Alternatives>
  void add(const std::variant<Alternatives...>& choice) {
    std::visit([this](const auto& chosen) { this->add(chosen); }, choice);
  }

  template <class Item>
  void add(const std::optional<Item>& item) {
    hasher_.add(item ? 1 : 0);
    if (item) add(*item);
  }

  // For what was added to the language later, so that templates without it keep their keys.
  template <class Item>
  void add_if_any(std::string_view label, const std::optional<Item>& item) {
    if (!item) return;
    hasher_.add(label);
    add(*item);
  }

  void add(const std::string& text) { hasher_.add(text); }
  void add(std::int64_t number) { hasher_.add(number); }
  void add(std::uint64_t number) {
    hasher_.add("unsigned").add(std::bit_cast<std::int64_t>(number));
  }
  void add(double number) { hasher_.add("real").add(std::bit_cast<std::int64_t>(number)); }
  void add(const Expression& expression) { hasher_.add(expression.digest()); }
  void add(std::monostate) { hasher_.add("none"); }
  void add(Argument::Null) { hasher_.add("null"); }
  void add(Argument::Stream) { hasher_.add("stream"); }
  void add(const Argument::OfBuffer& buffer) {
    add(kt_.buffers[buffer.index].name);
    add_if_any("offset", buffer.offset);
  }
  void add(Argument::OfValue value) { add(kt_.values[value.index].name); }
  void add(const Argument& argument) {
    add(argument.source);
    if (argument.is_as_bytes) hasher_.add("as_bytes");
  }

  // As it would be if all its values were integers, since lists of values are not in the key.
  void add(Argument::OfMacro macro) {
    hasher_.add(leaf_digest((macro.fixed ? kt_.fixed : kt_.params)[macro.index].name));
  }

  void add(const Snippet& snippet) {
    const std::vector<Token> tokens = tokenize(snippet.text);
    hasher_.add(std::ssize(tokens));
    for (const Token& token : tokens) {
      hasher_.add(token.text);
      const auto let = std::ranges::find(kt_.lets, token.text, &Let::name);
      if (let != kt_.lets.end()) add(let->value);
    }
  }

  void add(const RandomInit& random) {
    hasher_.add(random.is_normal ? "normal" : "random");
    add(random.low);
    add(random.high);
  }

  void add(const FileData& file) {
    hasher_.add("file").add(file.contents ? *file.contents : std::string_view());
    if (file.is_in_data_set) hasher_.add(file.path);
  }

  void add(const Formula& formula) {
    hasher_.add("formula").add(formula.index);
    add(formula.code);
  }

  void add(const Tolerance& tolerance) {
    add(tolerance.ulps);
    add(tolerance.relative);
    add(tolerance.absolute);
  }

  void add(const Buffer& buffer) {
    hasher_.add(static_cast<std::int64_t>(buffer.role)).add(buffer.name);
    add(buffer.type);
    add(buffer.length);
    add(buffer.init);
    add(buffer.expected);
    add(buffer.tolerance);
    if (buffer.is_optional) hasher_.add("optional");
    if (buffer.is_unordered) hasher_.add("unordered");
    add_if_any("first", buffer.count_buffer);
    add_if_any("accept", buffer.predicate);
  }

  void add(const Value& value) {
    add(value.name);
    add(value.type);
    add(value.code);
    if (value.is_only) hasher_.add("only");
    add_if_any("descriptor", value.descriptor);
  }

  void add(const ArrayDescriptor& descriptor) {
    add(descriptor.source);
    for (const auto* list : {&descriptor.dims, &descriptor.strides, &descriptor.box,
                             &descriptor.swizzle, &descriptor.promotion})
      add_all(*list);
    hasher_.add(descriptor.address_mode)
        .add(descriptor.is_filtered ? 1 : 0)
        .add(descriptor.is_normalized ? 1 : 0);
  }

  void add(const Launch& launch) {
    add(launch.kernel);
    add_all(launch.grid);
    add_all(launch.block);
    add(launch.shared_bytes);
    add(launch.stream);
    add_all(launch.arguments);
    hasher_.add(launch.attributes.front() ? 1 : 0);
    add(launch.condition);
    for (std::size_t at = 1; at < launch.attributes.size(); ++at)
      add_if_any(launch::attributes[at].name, launch.attributes[at]);
    add_if_any("repeat", launch.count);
    for (const std::size_t swap : launch.swaps)
      hasher_.add("swap").add(kt_.swaps[swap].kept).add(kt_.swaps[swap].spare);
  }

  void add(const SizeLine& line) {
    add_all(line.sizes);
    hasher_.add(std::ssize(line.rows));
    for (const auto& row : line.rows) add_all(row);
  }

  const Template& kt_;
  Hasher hasher_;
};

}  // namespace

std::string libraries_stamp(const Template& kt) {
  namespace fs = std::filesystem;
  Hasher hasher;
  bool has_any = false;
  for (const std::string& folder : kt.link_options) {
    for (const std::string& library : kt.link_options) {
      if (!folder.starts_with("-L") || !library.starts_with("-l")) continue;
      for (const char* ending : {".so", ".a"}) {
        const fs::path path = fs::path(kt.path).parent_path() / folder.substr(2) /
                              ("lib" + library.substr(2) + ending);
        std::error_code missing;
        const fs::file_time_type written = fs::last_write_time(path, missing);
        if (missing) continue;
        hasher.add(written.time_since_epoch().count());
        has_any = true;
      }
    }
  }
  return has_any ? hasher.hex() : "";
}

std::string source_key(const Template& kt) { return KeyWriter(kt).write(); }

std::string baseline_key(const Template& kt) {
  if (kt.given_reference) return kt.given_reference->key;
  return kt.baseline.empty() ? "" : KeyWriter(kt).write_baseline();
}

std::vector<std::string> size_requirements(const Template& kt) {
  std::vector<std::string> digests;
  for (const Expression& requirement : kt.requirements) {
    if (!requirement.uses().sizes.empty()) digests.push_back(requirement.digest());
  }
  std::ranges::sort(digests);
  return digests;
}

}  // namespace tuner
