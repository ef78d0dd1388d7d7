#include "tuner/import/init/kernel_body.hpp"

#include "tuner/import/init/pointer_access.hpp"

namespace tuner::init {
namespace {

constexpr std::size_t most_bounds = 200;

bool ends_operand(const Token& token) {
  return token.is_any({"&&", "||", "and", "or", ";", "?", ":", ",", "=", "return", "{", "}"});
}

// The operand that starts at `first` and goes to the right (step 1) or to the left (step -1).
Tokens operand_from(Tokens code, std::size_t first, int step) {
  constexpr std::size_t longest = 400;
  std::size_t length = 0;
  for (int depth = 0; length < longest && first + length * step < code.size(); ++length) {
    const Token& token = code[first + length * step];
    if (depth == 0 && ends_operand(token)) break;
    depth += step * (int{token.opens()} - int{token.closes()});
    if (depth < 0) break;
  }
  return code.subspan(step > 0 ? first : first + 1 - length, length);
}

class BodyReader {
 public:
  BodyReader(const CudaFile& file, const KernelDefinition& kernel, const NameReader& names)
      : file_(file), code_(kernel.body), outer_(names) {
    for (const Variable& parameter : kernel.parameters) {
      if (parameter.indirections != 0) pointers_[parameter.name] = {parameter.name, Polynomial()};
    }
  }

  KernelBody read() {
    for (std::size_t at = 0; at < code_.size(); ++at) {
      const Token& token = code_[at];
      if (token.is_any({"for", "while"})) loop_head_end_ = find_closing(code_, at + 1);
      if (token.is_any({"==", "!=", "continue", "break"})) body_.may_skip_elements = true;
      if (token.is_any({"<", "<=", ">", ">="})) read_comparison(at);
      if (token.is("__shared__")) read_shared(at);
      if (!is_free_name(code_, at)) continue;
      if (token_at(code_, at + 1).is_any({"=", "+="}) && read_pointer_change(at)) continue;
      if (const auto pointer = pointers_.find(token.text); pointer != pointers_.end()) {
        read_access(at, pointer->second);
      } else if (token_at(code_, at + 1).is("=")) {
        read_assignment(at);
      } else if (token_at(code_, at + 1).is("[") &&
                 std::ranges::count(body_.shared_arrays, token.text, &Variable::name) != 0) {
        read_shared_access(at);
      }
    }
    read_shared_elsewhere();
    return std::move(body_);
  }

 private:
  struct Pointer {
    std::string buffer;
    std::optional<Polynomial> offset;
  };

  [[nodiscard]] NameReader names() const {
    return [this](const std::string& name) -> std::optional<Polynomial> {
      if (const auto local = locals_.find(name); local != locals_.end()) return local->second;
      for (const char* builtin : {"threadIdx.", "blockIdx.", "blockDim.", "gridDim."}) {
        if (name.starts_with(builtin)) return Polynomial::atom(name);
      }
      return name == "warpSize" ? Polynomial(32) : outer_(name);
    };
  }

  [[nodiscard]] std::optional<Polynomial> value_of(Tokens tokens) const {
    return read_polynomial(tokens, names());
  }

  // As in `row = i / width` and `column = i % width`, which split an index in two.
  void note_division(const Polynomial& local, const Division& division) {
    if (division.gives_remainder) return add_bound(local, division.divisor - 1, false);
    const Polynomial end = body_.bounded(division.dividend) + 1;
    const Polynomial count = end.quotient(division.divisor);
    if (!varies(end) && count * division.divisor == end) add_bound(local, count - 1, false);
    quotients_[local.text()] = division;
  }

  void add_bound(const Polynomial& value, const Polynomial& limit, bool ends_loop) {
    if (!varies(value) || body_.bounds.size() == most_bounds) return;
    const Polynomial varying = value.terms_where(varies);
    const Polynomial most = limit - (value - varying);
    const auto known = std::ranges::find(body_.bounds, varying, &Bound::value);
    if (known == body_.bounds.end()) {
      body_.bounds.push_back({varying, most, ends_loop});
    } else {
      known->most = envelope(known->most, most);
    }
  }

  void read_assignment(std::size_t at) {
    const Tokens tokens = operand_from(code_, at + 2, 1);
    const bool is_whole = token_at(code_, at + 2 + tokens.size()).is_any({";", ","});
    const auto value = is_whole ? value_of(tokens) : std::nullopt;
    const bool is_counter = at < loop_head_end_;
    if (is_counter && value && !varies(*value) && *value != 0) body_.may_skip_elements = true;
    const Polynomial local = value.value_or(0) + (is_counter || !value ? varying_atom(at) : 0);
    const auto division = is_whole && !is_counter ? read_division(tokens, names()) : std::nullopt;
    if (division && varies(division->dividend)) note_division(local, *division);
    locals_[std::string(code_[at].text)] = local;
    body_.locals.push_back(local);
  }

  // `row = x + offset`, `row = &x[offset]` or `x += offset`.
  bool read_pointer_change(std::size_t at) {
    const std::string name(code_[at].text);
    Tokens tokens = operand_from(code_, at + 2, 1);
    const bool adds = code_[at + 1].is("+=");
    const bool is_address = token_at(tokens, 0).is("&") && token_at(tokens, 2).is("[");
    const bool is_dereferenced = token_at(code_, at - 1).is("*") &&
                                 token_at(code_, at - 2).is_any({";", "{", "}", ")", "", "else"});
    const auto base = pointers_.find(adds ? name : token_at(tokens, is_address ? 1 : 0).text);
    if (base == pointers_.end() || is_dereferenced) return false;
    if (!adds && !is_address && !token_at(tokens, 1).is_any({"+", ""})) return false;
    if (!adds) skipped_ = at + (is_address ? 3 : 2);
    const auto step = adds                 ? value_of(tokens)
                      : is_address         ? value_of(inside_brackets(tokens, 2))
                      : tokens.size() == 1 ? Polynomial()
                                           : value_of(tokens.subspan(2));
    const auto [buffer, offset] = base->second;
    pointers_[name] = {buffer, offset && step ? std::optional(*offset + *step) : std::nullopt};
    return true;
  }

  void read_access(std::size_t at, const Pointer& pointer) {
    if (at == skipped_) return;
    using Effect = PointerAccess::Effect;
    const auto [effect, is_direct] = read_pointer_access(file_, code_, at);
    if (effect == Effect::none) return;
    const Token& next = token_at(code_, at + 1);
    std::optional<Polynomial> step;
    if (next.is("[")) {
      step = value_of(inside_brackets(code_, at + 1));
    } else if (is_direct && effect != Effect::unknown && !next.is_any({"-", "++", "--"})) {
      const bool is_offset = next.is("+") && token_at(code_, at - 1).is("(");
      step = is_offset ? value_of(operand_from(code_, at + 2, 1)) : Polynomial();
    }
    PointerUse& use = body_.pointers[pointer.buffer];
    use.is_atomic = use.is_atomic || effect == Effect::atomic;
    use.escapes = use.escapes || effect == Effect::unknown;
    use.accesses.push_back(
        {.index = step && pointer.offset ? std::optional(*step + *pointer.offset) : std::nullopt,
         .reads = effect != Effect::write,
         .writes = effect != Effect::read});
  }

  // `i < n` guards the work, and `i >= n` a return, so both say that i stays below n.
  void read_comparison(std::size_t at) {
    if (token_at(code_, at - 1).text.ends_with("_cast") || token_at(code_, at + 1).is("(")) {
      if (!value_of(operand_from(code_, at - 1, -1))) return;
    }
    auto value = value_of(operand_from(code_, at - 1, -1));
    auto limit = value_of(operand_from(code_, at + 1, 1));
    bool is_inclusive = code_[at].is_any({"<=", ">"});
    if (value && limit && varies(*limit)) {
      std::swap(value, limit);
      is_inclusive = !is_inclusive;
    }
    const bool ends_loop = at < loop_head_end_;
    constexpr std::int64_t least_end = 16;  // Below this, it is a border or a special thread.
    const bool is_end = value && limit && varies(*value) && !varies(*limit) &&
                        (ends_loop || limit->constant().value_or(least_end) >= least_end) &&
                        !(limit->constant() && value->text().starts_with("threadIdx") &&
                          value->terms().size() == 1);
    if (!is_end || limit->terms().size() > 1) body_.may_skip_elements = true;
    if (!is_end) return;
    const Polynomial end = *limit + (is_inclusive ? 1 : 0);
    add_bound(*value, end - 1, ends_loop);
    if (const auto quotient = quotients_.find(value->text()); quotient != quotients_.end()) {
      add_bound(quotient->second.dividend, end * quotient->second.divisor - 1, ends_loop);
    }
  }

  void read_shared_access(std::size_t at) {
    const auto index = value_of(inside_brackets(code_, at + 1));
    if (index && varies(*index) && index->text().find('#') == std::string::npos) {
      body_.has_slot_per_thread = true;
    }
  }

  void read_shared(std::size_t at) {
    const Variable array = read_variable(operand_from(code_, at + 1, 1));
    body_.shared_arrays.push_back(array);
    if (!body_.shared_extents.empty()) return;
    for (const Tokens extent : array.extents) {
      if (const auto value = value_of(extent)) body_.shared_extents.push_back(*value);
    }
    std::ranges::reverse(body_.shared_extents);
  }

  // Dynamic shared memory may be declared at the top level, or in a helper such as `Shared<T>()`.
  void read_shared_elsewhere() {
    for (const TopLevel& each : file_.declarations) {
      const auto keyword = std::ranges::find(each.tokens, "__shared__", &Token::text);
      const std::size_t at = keyword - each.tokens.begin();
      if (keyword == each.tokens.end() || has_token(each.head, "__global__")) continue;
      Variable array = read_variable(operand_from(each.tokens, at + 1, 1));
      const std::string_view name = at < each.head.size() ? array.name : declared_name(each);
      const std::size_t use = std::ranges::find(code_, name, &Token::text) - code_.begin();
      if (use == code_.size()) continue;
      if (token_at(code_, use + 1).is("<")) array.type = canonical(inside_brackets(code_, use + 1));
      body_.shared_arrays.push_back(std::move(array));
    }
  }

  const CudaFile& file_;
  Tokens code_;
  const NameReader& outer_;
  std::map<std::string, Polynomial> locals_;
  std::map<std::string, Pointer, std::less<>> pointers_;
  std::map<std::string, Division> quotients_;  // By the text of the result.
  std::size_t loop_head_end_ = 0;
  std::size_t skipped_ = SIZE_MAX;  // A pointer's name that only serves to set another pointer.
  KernelBody body_;
};

}  // namespace

Polynomial KernelBody::bounded(Polynomial index) const {
  std::vector<Bound> ordered = bounds;
  std::ranges::stable_sort(ordered, std::greater(),
                           [](const Bound& each) { return each.value.terms().size(); });
  for (const auto& [value, most, ends_loop] : ordered) {
    const auto& [product, factor] = *value.terms().begin();
    const Polynomial scale = index.quotient({product, factor}).positive_terms();
    const Polynomial rest = index - scale * value;
    const auto varying_terms = [](const Polynomial& each) {
      return each.terms_where(varies).terms().size();
    };
    const bool holds_all =
        varying_terms(rest) + varying_terms(scale * value) == varying_terms(index);
    if (holds_all && !varies(scale)) index = rest + scale * most;
  }
  return index;
}

KernelBody read_body(const CudaFile& file, const KernelDefinition& kernel,
                     const NameReader& names) {
  return BodyReader(file, kernel, names).read();
}

}  // namespace tuner::init
