#include "tuner/workers/device/oracle_program.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/backend/value_probe.hpp"
#include "tuner/backend/variant_program.hpp"
#include "tuner/language/arrays/npy.hpp"
#include "tuner/language/syntax/token.hpp"
#include "tuner/support/text.hpp"
#include "tuner/workers/device/device_code.hpp"

namespace tuner {
namespace {

constexpr int most_members = 24;  // As in device_code/layout.cuh.

// All the C++ in the directives that the oracle compiles.
std::string directive_code(const Template& kt) {
  std::string code;
  for (const Value& value : kt.values) code += " " + value.code.text;
  for (const Buffer& buffer : kt.buffers) {
    if (const auto* random = std::get_if<RandomInit>(&buffer.init)) {
      code += " " + random->low.text + " " + random->high.text;
    }
    for (const auto* formula :
         {std::get_if<Formula>(&buffer.init), std::get_if<Formula>(&buffer.expected)}) {
      if (formula != nullptr) code += " " + formula->code.text;
    }
    if (buffer.predicate) code += " " + buffer.predicate->code.text;
  }
  return code;
}

std::vector<const Let*> lets_used(const Template& kt) {
  const std::string code = directive_code(kt);
  std::vector<const Let*> lets;
  for (const Let& let : kt.lets) {
    const Uses& uses = let.value.uses();
    if (uses.params.empty() && !uses.resident_blocks && mentions(code, let.name))
      lets.push_back(&let);
  }
  return lets;
}

// As in f<name>(…) or f<name, 4>(…), where it must stay a constant.
bool is_template_argument(std::span<const Token> tokens, std::string_view name) {
  bool is_named = false;
  std::size_t depth = 0;
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (token.is("<")) ++depth;
    is_named = is_named || (depth > 0 && token.is(name));
    if (is_named && token.is(">") && tokens[at + 1].is_any({"(", "::", "{"})) return true;
    if (token.is_any({">", "?", "&&", "||"})) {
      depth = 0;
      is_named = false;
    }
  }
  return false;
}

// The flags that say what the code means, not how to compile it.
std::vector<std::string> meaning_flags(std::vector<std::string> flags) {
  std::erase_if(flags, [](std::string_view flag) {
    const auto keeps = [&](std::string_view start) { return flag.starts_with(start); };
    if (keeps("-std") || keeps("--std")) return flag.back() != '0' && flag.back() != '7';
    return !keeps("-D") && !keeps("-U") && !keeps("--define-macro") && !keeps("--undefine-macro") &&
           !keeps("--gpu-architecture") && flag.find("device-int128") == std::string_view::npos;
  });
  return flags;
}

std::string member_visitors() {
  std::string code = "namespace tuner_support {\n";
  std::string braces;
  std::string names;
  std::string visits;
  for (int count = 1; count <= most_members; ++count) {
    code += fmt::format(
        "template <class T, class = decltype(T{{{}{}AnyUnion{{}}}})>\n__device__ Yes "
        "has_union(Members<{}>);\n",
        braces, count == 1 ? "" : ", ", count);
    braces += count == 1 ? "{}" : ", {}";
    names += fmt::format("{}m{}", count == 1 ? "" : ", ", count);
    visits += fmt::format("visit(m{}, layout); ", count);
    code += fmt::format(
        "template <class T, class = decltype(T{{{}}})>\n"
        "__device__ void visit_members(const T& value, Layout& layout, Members<{}>) {{\n"
        "  const auto& [{}] = value; {}\n}}\n",
        braces, count, names, visits);
  }
  return code + "}\n";
}

// Writes the oracle's own kernels after the user's source.
class KernelWriter {
 public:
  KernelWriter(const Instance& defaults, Program& program)
      : defaults_(defaults), kt_(defaults.kt), lets_(lets_used(kt_)), program_(program) {}

  void write_all() {
    open_namespace();
    write_constants();
    for (const Buffer& buffer : kt_.buffers) {
      const auto* init = std::get_if<Formula>(&buffer.init);
      if (init != nullptr && buffer.role != Buffer::Role::scratch) write_formula(buffer, *init);
      if (const auto* expected = std::get_if<Formula>(&buffer.expected))
        write_formula(buffer, *expected);
      if (buffer.predicate) write_predicate(*buffer.predicate);
    }
    program_.source += "}\n";
  }

 private:
  // The length of oracle_numbers().
  [[nodiscard]] std::size_t first_buffer_word() const {
    return kt_.sizes.size() + lets_.size() + 3;
  }

  [[nodiscard]] std::string type_of(const Buffer& buffer) const {
    return fmt::format("tuner_buffer_{}", &buffer - kt_.buffers.data());
  }

  [[nodiscard]] std::string alias(const std::string& name, const Snippet& type) const {
    return fmt::format("using {} ={};\n", name,
                       placed({defaults_.expand(type.text), type.position}));
  }

  void open_namespace() {
    std::string& code = program_.source;
    code += "\n" + defaults_.fixed_definitions() + value_probes(defaults_) +
            "namespace tuner_oracle {\n";
    // A .cu file often has a macro with the name of a size.
    for (const std::string& size : kt_.sizes) code += "#undef " + size + "\n";
    code += "using ::min; using ::max; using tuner_support::min; using tuner_support::max;\n";
    for (const std::string name : {"ceil_div", "round_up"}) {
      if (defaults_.oracle_needs_source() && std::ranges::binary_search(kt_.code.identifiers, name))
        continue;
      code += "using tuner_support::" + name + ";\n";
    }
    code += fmt::format("struct tuner_frame {{ long long tuner_words[{}]; }};\n",
                        first_buffer_word() + kt_.buffers.size());
    for (const Buffer& buffer : kt_.buffers) code += alias(type_of(buffer), buffer.type);
    for (const Value& value : kt_.values) code += alias("tuner_type_of_" + value.name, value.type);
  }

  // Opens a kernel in which the sizes, lets, values and buffers are in scope.
  void open_kernel(std::string_view parameters) {
    const std::string name = fmt::format("tuner_oracle_{}", program_.kernels.size());
    program_.kernels.push_back("&tuner_oracle::" + name);
    std::string& code = program_.source;
    code += fmt::format("__global__ void {}(tuner_frame tuner_in, {}) {{\n", name, parameters);
    std::size_t word = 0;
    const auto declare = [&](std::string_view type, std::string_view variable) {
      code +=
          fmt::format("const auto {} = ({})tuner_in.tuner_words[{}];\n", variable, type, word++);
    };
    for (const std::string& size : kt_.sizes) declare("long long", size);
    for (const Let* let : lets_) declare("long long", let->name);
    declare("long long", "tuner_changed");
    declare("long long", "tuner_change");
    declare("bool", "tuner_is_given");
    for (const Buffer& buffer : kt_.buffers) declare("const " + type_of(buffer) + "*", buffer.name);
    for (const Value& value : kt_.values) {
      std::string source = placed(value.code);
      if (may_vary(defaults_, value)) {
        if (value.given) {
          source = fmt::format(" tuner_value<tuner_type_of_{}>({}, tuner_is_given, {}ULL)",
                               value.name, source, given_bits(value));
        }
        source =
            fmt::format(" tuner_value<tuner_type_of_{}>({}, tuner_changed == {}, tuner_change)",
                        value.name, source, &value - kt_.values.data());
      }
      if (value.origin == Value::Origin::launcher) source = with_writable_buffers(value);
      code += fmt::format("const tuner_type_of_{0} {0} ={1};\n", value.name, source);
    }
  }

  [[nodiscard]] std::uint64_t given_bits(const Value& value) const {
    const std::string bytes = convert_numbers(
        {fmt::format("inputs[{}]", value.name), nullptr, value.position}, value.given->bytes,
        *value.given->scalar, builtin_type(defaults_.expand(value.type.text))->scalar);
    std::uint64_t bits = 0;
    bytes.copy(reinterpret_cast<char*>(&bits), sizeof(bits));
    return bits;
  }

  // A struct's pointers need not be const, even to an input.
  [[nodiscard]] std::string with_writable_buffers(const Value& value) const {
    std::string code = " [&] {\n";
    std::size_t word = first_buffer_word();
    for (const Buffer& buffer : kt_.buffers)
      code += fmt::format("const auto {} = ({}*)tuner_in.tuner_words[{}];\n", buffer.name,
                          type_of(buffer), word++);
    return code + fmt::format("const tuner_type_of_{} tuner_built ={};\nreturn tuner_built; }}()",
                              value.name, placed(value.code));
  }

  void write_constants() {
    open_kernel("unsigned char* tuner_out");
    std::string& code = program_.source;
    code += "tuner_Writer tuner_writer{tuner_out};\n";
    const auto record_number = [&](const Snippet& number) {
      code += fmt::format("tuner_record(tuner_writer, tuner_number({}));\n", placed(number));
    };
    for (const Value& value : kt_.values) {
      code += fmt::format("tuner_record(tuner_writer, {});\n", value.name);
      if (is_builtin_scalar(defaults_, value)) record_number(value.code);
      if (needs_probe(value))
        code += fmt::format(
            "tuner_probe_{0}(tuner_reserve(tuner_writer, tuner_probe_bytes_{0}));\n", value.name);
    }
    for (const Buffer& buffer : kt_.buffers) {
      if (has_computed_fill(buffer)) {
        code +=
            fmt::format("{{ const {} tuner_fill ={}; tuner_record(tuner_writer, tuner_fill); }}\n",
                        type_of(buffer), placed(std::get<Formula>(buffer.init).code));
      }
      if (const auto* random = std::get_if<RandomInit>(&buffer.init)) {
        record_number(random->low);
        record_number(random->high);
      }
      if (needs_layout(defaults_, buffer)) {
        code += fmt::format("{}tuner_record_layout<{}>(tuner_writer);\n",
                            line_mark(buffer.position), type_of(buffer));
      }
    }
    code += "}\n";
  }

  void write_formula(const Buffer& buffer, const Formula& formula) {
    const std::string type = type_of(buffer);
    open_kernel(type + "* tuner_out, long long tuner_count");
    program_.source += fmt::format(
        "tuner_generate(tuner_out, tuner_count, [&](const long long {}) {{\n"
        "const {} tuner_element ={};\nreturn tuner_element; }});\n}}\n",
        formula.index, type, placed(formula.code));
  }

  void write_predicate(const Formula& predicate) {
    open_kernel("unsigned long long* tuner_tally, long long tuner_count");
    program_.source += fmt::format(
        "tuner_count_failures(tuner_tally, tuner_count, [&](const long long {}) {{\nreturn "
        "bool({}); }});\n}}\n",
        predicate.index, placed(predicate.code));
  }

  const Instance& defaults_;
  const Template& kt_;
  std::vector<const Let*> lets_;
  Program& program_;
};

}  // namespace

bool has_computed_fill(const Buffer& buffer) {
  const auto* fill = std::get_if<Formula>(&buffer.init);
  return buffer.role == Buffer::Role::scratch && fill != nullptr && fill->code.text != "0";
}

bool needs_layout(const Instance& defaults, const Buffer& buffer) {
  if (buffer.role == Buffer::Role::scratch || builtin_type(defaults.expand(buffer.type.text)))
    return false;
  return buffer.is_output() || std::holds_alternative<std::monostate>(buffer.init) ||
         std::holds_alternative<RandomInit>(buffer.init);
}

bool is_builtin_scalar(const Instance& defaults, const Value& value) {
  const auto type = builtin_type(defaults.expand(value.type.text));
  return type && type->lanes == 1 && !value.code.text.starts_with('{');
}

std::vector<Launch> oracle_launches(const Template& kt) {
  std::vector<Launch> launches;
  if (!kt.reference_is_on_host()) launches = kt.references;
  if (kt.default_is_reference())
    launches.insert(launches.end(), kt.launches.begin(), kt.launches.end());
  return launches;
}

std::vector<std::int64_t> oracle_numbers(const Template& kt, const Scope& scope,
                                         const std::optional<ValueChange>& change, bool is_given) {
  std::vector<std::int64_t> numbers = scope.problem->sizes;
  for (const Let* let : lets_used(kt)) numbers.push_back(let->value.evaluate(scope));
  std::int64_t bytes = 0;
  if (change) change->bytes.copy(reinterpret_cast<char*>(&bytes), sizeof(bytes));
  numbers.insert(numbers.end(),
                 {change ? static_cast<std::int64_t>(change->index) : -1, bytes, is_given ? 1 : 0});
  return numbers;
}

bool may_vary(const Instance& defaults, const Value& value) {
  const Template& kt = defaults.kt;
  const auto is_name = [](const Token& token) {
    return token.kind == Token::Kind::identifier && !token.is_any({"true", "false"});
  };
  if (value.is_only || !is_builtin_scalar(defaults, value) ||
      std::ranges::any_of(tokenize(value.code.text), is_name)) {
    return false;
  }
  const std::string code = directive_code(kt);
  if (is_template_argument(tokenize(code), value.name)) return false;
  const auto passes_it = [&](const Launch& line) {
    return std::ranges::count(line.arguments, value.name, &Argument::text) != 0;
  };
  return mentions(code, value.name) || std::ranges::any_of(kt.references, passes_it) ||
         ((kt.given_reference || kt.default_is_reference()) &&
          std::ranges::any_of(kt.launches, passes_it));
}

Program oracle_program(const Instance& defaults, std::string_view arch) {
  const Template& kt = defaults.kt;
  Program program = empty_program(defaults, arch, directive_code(kt));
  program.options = meaning_flags(std::move(program.options));
  program.source += embedded_text(measure_device_code(), "oracle.cuh");
  if (std::ranges::any_of(kt.buffers,
                          [&](const Buffer& each) { return needs_layout(defaults, each); })) {
    program.source += embedded_text(measure_device_code(), "layout.cuh");
    program.source += member_visitors();
  }
  const bool needs_source = defaults.oracle_needs_source();
  program.source += needs_source ? defaults.source() : defaults.fixed_definitions();
  request_interface(program, defaults, oracle_launches(kt), {}, needs_source);
  KernelWriter(defaults, program).write_all();
  if (needs_source) provide_for_host_code(program, kt, arch);
  return program;
}

}  // namespace tuner
