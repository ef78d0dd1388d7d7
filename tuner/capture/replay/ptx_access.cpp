#include "tuner/capture/replay/ptx_access.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "tuner/support/text.hpp"

namespace tuner::capture {
namespace {

class Instruction {
 public:
  explicit Instruction(const ptx::Statement& statement)
      : opcode(statement.opcode()), parts(split(opcode, '.')) {
    const std::string_view text = statement.text;
    const std::size_t start = opcode.data() - text.data();
    guard = trim(text.substr(0, start));
    int depth = 0;
    std::size_t begin = start + opcode.size();
    for (std::size_t at = begin; at < text.size(); ++at) {
      depth += text[at] == '[' || text[at] == '{' ? 1 : text[at] == ']' || text[at] == '}' ? -1 : 0;
      if (depth != 0 || (text[at] != ',' && text[at] != ';')) continue;
      operands.push_back(trim(text.substr(begin, at - begin)));
      begin = at + 1;
    }
  }

  // The place among the opcode's parts of the first that starts so, or their number.
  [[nodiscard]] std::size_t place_of(std::string_view start) const {
    const auto has_it = [&](std::string_view part) { return part.starts_with(start); };
    return std::ranges::find_if(parts, has_it) - parts.begin();
  }
  [[nodiscard]] bool has(std::string_view start) const { return place_of(start) < parts.size(); }
  [[nodiscard]] bool may_be_global() const {
    return has("global") || !(has("shared") || has("local") || has("const") || has("param"));
  }

  std::string_view opcode;
  std::vector<std::string_view> parts;
  std::string_view guard;
  std::vector<std::string_view> operands;
};

// Of a type such as f32, bf16x2 or b1; else 0.
std::int64_t bits_of(std::string_view part) {
  const std::size_t digits = part.find_first_of("0123456789");
  const std::string_view letters = part.substr(0, digits);
  const bool is_type = letters == "b" || letters == "u" || letters == "s" || letters == "f" ||
                       letters == "bf" || letters == "tf";
  if (!is_type || digits == std::string_view::npos) return 0;
  return std::strtol(std::string(part.substr(digits)).c_str(), nullptr, 10) *
         (part.ends_with("x2") ? 2 : 1);
}

// Each lane notes one row of the matrix.
std::string matrix_rows(const Instruction& instruction) {
  int m = 0;
  int n = 0;
  int k = 0;
  for (const std::string_view part : instruction.parts) {
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): ptxas has accepted it.
    if (part.starts_with('m')) std::sscanf(std::string(part).c_str(), "m%dn%dk%d", &m, &n, &k);
  }
  const std::string_view matrix = instruction.parts.at(2);
  int rows = matrix == "b" ? k : m;
  int columns = matrix == "a" ? k : n;
  if (instruction.has("col")) std::swap(rows, columns);
  const std::int64_t bits = bits_of(instruction.parts.back());
  const std::string stride = instruction.operands.size() > 2 ? std::string(instruction.operands[2])
                                                             : std::to_string(columns);
  return fmt::format(
      "mov.u32 %tuner_c, %laneid; setp.lt.u32 %tuner_p, %tuner_c, {}; selp.u32 %tuner_bytes, {}, "
      "0, "
      "%tuner_p; mul.lo.u32 %tuner_c, %tuner_c, {}; mul.wide.u32 %tuner_a, %tuner_c, {}; shr.u64 "
      "%tuner_a, %tuner_a, 3; add.u64 %tuner_at, %tuner_at, %tuner_a;",
      rows, columns * bits / 8, stride, bits);
}

std::string with_bytes(auto count) { return fmt::format("mov.u32 %tuner_bytes, {};", count); }

}  // namespace

std::int64_t access_bytes(std::string_view opcode) {
  std::int64_t lanes = 1;
  std::int64_t bits = 0;
  for (const std::string_view part : split(opcode, '.')) {
    if (part.size() == 2 && part[0] == 'v') lanes = part[1] - '0';
    bits = std::max(bits, bits_of(part));
  }
  return lanes * bits / 8;
}

std::optional<Access> AccessReader::read(const ptx::Statement& statement) {
  if (statement.kind == ptx::Statement::Kind::directive && statement.text.starts_with(".reg")) {
    const std::vector<std::string_view> words = statement.words();
    for (const std::string_view word : words) {
      predicates_.erase(std::string(word));
      if (std::ranges::count(words, ".pred") != 0) predicates_.emplace(word);
    }
  }
  if (statement.opcode().empty() || statement.text.find('[') == std::string::npos)
    return std::nullopt;
  const Instruction instruction(statement);
  const std::string_view verb = instruction.parts.front();
  const std::vector<std::string_view>& operands = instruction.operands;
  if (!instruction.may_be_global() || instruction.has("prefetch")) return std::nullopt;

  Access access;
  auto address = std::ranges::find_if(operands, [](auto each) { return each.starts_with('['); });
  std::string rest;
  if (verb == "ld" || verb == "ldu" || verb == "st" || verb == "atom" || verb == "red") {
    access = {.reads = verb != "st", .writes = !verb.starts_with("ld")};
    rest = with_bytes(access_bytes(instruction.opcode));
  } else if (verb == "wmma") {
    access = {.reads = instruction.has("load"), .writes = instruction.has("store")};
    rest = matrix_rows(instruction);
  } else if (verb == "cp" && instruction.has("global") && operands.size() >= 2) {
    access.writes = instruction.place_of("global") < instruction.place_of("shared");
    access.reads = !access.writes || instruction.has("reduce");
    address = operands.begin() + (access.writes ? 0 : 1);
    if (instruction.has("tensor")) {
      // A tensor map starts with its address. The mark on that byte stands for the whole tensor.
      rest = "ld.u64 %tuner_at, [%tuner_at]; " + with_bytes(1);
    } else {
      const bool has_fourth = !instruction.has("bulk") &&
                              operands.size() > (instruction.has("L2::cache_hint") ? 4U : 3U);
      const bool is_test =
          has_fourth && (operands[3].starts_with("%p") || predicates_.contains(operands[3]));
      rest = is_test ? fmt::format("selp.u32 %tuner_bytes, 0, {}, {};", operands[2], operands[3])
                     : with_bytes(operands.at(has_fourth ? 3 : 2));
    }
  }
  if (rest.empty() || address == operands.end()) return std::nullopt;

  const std::string_view sum = address->substr(1, address->find_first_of(",]") - 1);
  const std::size_t plus = std::min(sum.find('+'), sum.size());
  const std::string_view base = trim(sum.substr(0, plus));
  if (variables_.contains(base) || base.starts_with("__local_depot")) return std::nullopt;
  access.range_code = fmt::format("add.s64 %tuner_at, {}, {};\n", base,
                                  plus == sum.size() ? "0" : sum.substr(plus + 1)) +
                      rest;
  if (const std::string_view guard = instruction.guard; !guard.empty()) {
    const std::string_view test = trim(guard.substr(1));
    access.range_code.insert(
        0, fmt::format("@{} bra tuner_noted;\n", test.starts_with('!') ? std::string(test.substr(1))
                                                                       : "!" + std::string(test)));
  }
  return access;
}

}  // namespace tuner::capture
