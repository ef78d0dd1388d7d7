#include "tuner/import/init/pointer_access.hpp"

#include <algorithm>
#include <optional>

namespace tuner::init {
namespace {

// Grows from a pointer's name over the indices, members, casts, brackets, `&` and `*` round it.
class AccessReader {
 public:
  AccessReader(const CudaFile& file, Tokens code, std::size_t name)
      : file_(file), code_(code), first_(name), end_(name + 1) {}

  PointerAccess read() {
    constexpr int most_steps = 50;
    while (take_suffix() || take_prefix() || take_brackets()) {
      if (++steps_ == most_steps) return {};
    }
    return {is_address_ ? effect_of_address() : effect_on_element(), is_direct_};
  }

 private:
  using Effect = PointerAccess::Effect;

  [[nodiscard]] const Token& before(std::size_t distance = 1) const {
    return token_at(code_, first_ - distance);
  }
  [[nodiscard]] const Token& after() const { return token_at(code_, end_); }
  [[nodiscard]] bool is_c_cast(std::size_t distance) const {
    return before(distance).is(")") && before(distance + 1).is("*");
  }

  bool take_suffix() {
    if (after().is("[")) {
      is_part_ = is_part_ || !is_address_;
      is_direct_ = is_direct_ && (steps_ == 0 || !is_address_);
      end_ = find_closing(code_, end_) + 1;
    } else if (after().is_any({".", "->"})) {
      is_part_ = true;
      end_ += 2;
    } else {
      return false;
    }
    is_address_ = false;
    return true;
  }

  bool take_prefix() {
    if (is_address_ && is_c_cast(1))
      return take_cast(find_back([](auto text) { return text == "("; }));
    const bool follows_operand = before(2).is_identifier() || before(2).is("]") ||
                                 before(2).kind == Token::Kind::number ||
                                 (before(2).is(")") && !is_c_cast(2));
    if (is_address_ ? !before().is("*") : !before().is("&") || follows_operand) return false;
    --first_;
    is_address_ = !is_address_;
    return true;
  }

  bool take_brackets() {
    const bool fills_them = after().is(")") || (is_address_ && after().is_any({"+", "-"}));
    const bool is_call = before(2).is_identifier() && !before(2).is_any({"else", "return"});
    if (!before().is("(") || !fills_them || is_call) return false;
    const std::size_t end = find_closing(code_, first_ - 1) + 1;
    if (before(2).is(">") && is_address_) {
      if (!take_cast(find_back([](auto text) { return text.ends_with("_cast"); }))) return false;
    } else {
      --first_;
    }
    end_ = end;
    return true;
  }

  [[nodiscard]] std::optional<std::size_t> find_back(auto is_wanted) const {
    constexpr std::size_t longest_cast = 12;
    for (std::size_t distance = 2; distance <= std::min(first_, longest_cast); ++distance) {
      if (is_wanted(before(distance).text)) return first_ - distance;
    }
    return std::nullopt;
  }

  bool take_cast(std::optional<std::size_t> start) {
    if (!start) return false;
    is_const_ = has_token(code_.subspan(*start, first_ - *start), "const");
    is_direct_ = false;
    first_ = *start;
    return true;
  }

  [[nodiscard]] Effect effect_of_address() const {
    const std::string_view callee = before().is("(") ? before(2).text : "";
    if (callee.starts_with("atomic")) return Effect::atomic;
    if (callee.starts_with("__ld") || is_const_) return Effect::read;
    if (callee.starts_with("__st")) return Effect::write;
    const bool is_tested =
        callee == "if" || before().is("!") || after().is_any({"==", "!=", "?", "&&"});
    return is_tested ? Effect::none : Effect::unknown;
  }

  [[nodiscard]] Effect effect_on_element() const {
    if (after().is("=")) return is_part_ ? Effect::update : Effect::write;
    if (after().is("(") && is_part_) return Effect::unknown;  // A method.
    if (before().is_any({"++", "--"}) || is_assignment(after())) return Effect::update;
    const bool is_bound_to_reference = before().is("=") && before(3).is("&") && after().is(";") &&
                                       !before(4).is("const") && !before(5).is("const");
    return is_bound_to_reference ? Effect::unknown : effect_as_argument();
  }

  // As in `FLOAT4(p[i]) = v` and `swap(p[i], p[j])`.
  [[nodiscard]] Effect effect_as_argument() const {
    if (!before().is_any({"(", ","}) || !after().is_any({")", ","})) return Effect::read;
    std::size_t open = first_;
    std::size_t index = 0;
    for (int depth = 0; depth >= 0;) {
      if (open-- == 0) return Effect::read;
      depth += int{code_[open].closes()} - int{code_[open].opens()};
      if (depth == 0 && code_[open].is(",")) ++index;
    }
    const Token& callee = token_at(code_, open - 1);
    if (file_.has_macro(callee.text) &&
        token_at(code_, find_closing(code_, open) + 1).is_any({"=", "+="}))
      return Effect::update;
    return file_.may_assign(callee.text, index) ? Effect::unknown : Effect::read;
  }

  const CudaFile& file_;
  Tokens code_;
  std::size_t first_;
  std::size_t end_;
  int steps_ = 0;
  bool is_address_ = true;  // Else it is an element, or a part of one.
  bool is_part_ = false;
  bool is_const_ = false;
  bool is_direct_ = true;
};

}  // namespace

PointerAccess read_pointer_access(const CudaFile& file, Tokens code, std::size_t name) {
  return AccessReader(file, code, name).read();
}

}  // namespace tuner::init
