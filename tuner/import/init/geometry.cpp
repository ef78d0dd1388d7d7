// The sizes, the block and the grid.

#include <fmt/core.h>

#include <bit>

#include "tuner/import/init/template_draft.hpp"

namespace tuner::init {
namespace {

constexpr std::int64_t largest_block = 1024;

std::string on_axis(std::string_view variable, std::size_t axis) {
  return fmt::format("{}.{}", variable, "xyz"[axis]);
}

// 0 to 2, or 3 if the name suggests none.
std::size_t axis_by_name(std::string_view name) {
  if (name_has(name, {"width", "col"}) || name_is(name, {"w", "nx"})) return 0;
  if (name_has(name, {"height", "row"}) || name_is(name, {"h", "ny", "m"})) return 1;
  if (name_has(name, {"depth"}) || name_is(name, {"nz"})) return 2;
  return std::min(std::string_view("xyz").find(name.back() | ' '), std::size_t{3});
}

Polynomial blocks_for(const Polynomial& extent, const Polynomial& reach) {
  if (reach == 1 || extent == 1) return extent;
  return Polynomial::atom(fmt::format("ceil_div({}, {})", extent.text(), reach.text()));
}

class GeometryFinder {
 public:
  explicit GeometryFinder(TemplateDraft& draft)
      : draft_(draft), code_(canonical(draft.kernel.body)) {
    for (const auto& [name, use] : draft.body.pointers) {
      for (const PointerUse::Access& access : use.accesses) {
        if (access.index) indices_.push_back(*access.index);
      }
    }
  }

  void find() {
    find_sizes();
    read_launch_bounds();
    passed_sizes_ = draft_.sizes.size();
    for (std::size_t axis = 0; axis < 3; ++axis) {
      draft_.axes[axis].is_used = uses("threadIdx", axis) || uses("blockIdx", axis);
      thread_axes_ += uses("threadIdx", axis) ? 1 : 0;
    }
    // The index then comes from a function or a macro, and is most likely the usual one.
    hides_index_ = std::ranges::none_of(draft_.axes, &Axis::is_used);
    if (hides_index_) draft_.axes[0].is_used = true;
    const Pragmas& pragmas = draft_.pragmas;
    const std::size_t stated_axes = std::max(
        {pragmas.block_size.size(), pragmas.grid_size.size(), pragmas.problem_size.size()});
    for (Axis& axis : std::span(draft_.axes).first(stated_axes)) axis.is_used = true;
    for (const Tokens restriction : pragmas.restrictions) require(draft_.stated_text(restriction));
    std::array<bool, 3> is_guarded{};
    for (std::size_t axis = 0; axis < 3; ++axis) is_guarded[axis] = read_guard(axis);
    Polynomial threads = 1;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (!draft_.axes[axis].is_used) continue;
      cover(axis, is_guarded[axis]);
      threads = threads * draft_.axes[axis].block;
    }
    if (draft_.depends_on_param(threads) &&
        (thread_axes_ > 1 || !made_block_ || most_threads_ < largest_block)) {
      require(fmt::format("{} <= {}", threads.text(), most_threads_));
    }
    find_shared_bytes(threads);
  }

 private:
  [[nodiscard]] bool uses(std::string_view variable, std::size_t axis) const {
    return code_.find(on_axis(variable, axis)) != std::string::npos;
  }

  void doubt(const std::string& what) {
    std::string& all = draft_.launch_doubt;
    if (all.find(what) == std::string::npos) all += (all.empty() ? "" : "; and ") + what;
  }

  void require(const std::string& condition) {
    const std::string text = "require " + condition;
    if (std::ranges::count(draft_.requirements, text, &Line::text) == 0)
      draft_.requirements.push_back({text});
  }

  // A bound that is made of params follows the block.
  void read_launch_bounds() {
    const Tokens tokens = draft_.kernel.tokens;
    const auto bounds = std::ranges::find(tokens, "__launch_bounds__", &Token::text);
    if (bounds == tokens.end()) return;
    const auto arguments =
        split_at_commas(inside_brackets(tokens, bounds - tokens.begin() + 1), false);
    const auto most =
        arguments.empty() ? std::nullopt : read_polynomial(arguments[0], draft_.reader());
    if (most && most->constant() > 0) most_threads_ = std::min(*most->constant(), largest_block);
  }

  void find_sizes() {
    const std::vector<Variable>& parameters = draft_.kernel.parameters;
    for (std::size_t index = 0; index < parameters.size(); ++index) {
      if (!draft_.integers.contains(parameters[index].name)) continue;
      const std::string& name = draft_.arguments.at(parameters[index].name);
      const auto is_in = [&](const Polynomial& value) { return value.mentions(name); };
      const auto given = draft_.nominal(draft_.host_value(draft_.launch.argument(index)));
      const bool is_size = draft_.pragmas.makes_size_of(parameters[index].name) ||
                           std::ranges::any_of(indices_, is_in) ||
                           std::ranges::any_of(draft_.body.bounds, is_in, &Bound::most) ||
                           name_is(name, {"n", "m", "w", "h", "nx", "ny", "nz"}) ||
                           name_has(name, {"size", "len", "count", "num", "width", "height",
                                           "depth", "rows", "cols"});
      if (is_size) draft_.sizes.push_back({name, given ? std::to_string(*given) : ""});
    }
  }

  // From `blockIdx.x * STRIDE + … < EXTENT`.
  bool read_guard(std::size_t number) {
    Axis& axis = draft_.axes[number];
    for (const auto& [value, most, ends_loop] : draft_.body.bounds) {
      const Polynomial stride = value.quotient(Polynomial::atom(on_axis("blockIdx", number)));
      const bool mixes_axes = value.mentions(on_axis("blockIdx", (number + 1) % 3)) ||
                              value.mentions(on_axis("blockIdx", (number + 2) % 3));
      if (stride.terms().size() != 1 || mixes_axes || varies(stride) ||
          draft_.depends_on_size(stride) || stride.text().find("gridDim") != std::string::npos) {
        continue;
      }
      axis.stride = stride;
      axis.extent = (most + 1).positive_terms();
      strides_over_grid_ = ends_loop && uses("gridDim", number);
      return true;
    }
    return false;
  }

  // From the indices, in which it may be multiplied by the length of a row.
  [[nodiscard]] Polynomial unguarded_stride(std::size_t axis) const {
    Polynomial found = hides_index_ ? Polynomial::atom("blockDim.x") : 1;
    for (const Polynomial& index : indices_) {
      Polynomial stride = index.quotient(Polynomial::atom(on_axis("blockIdx", axis)));
      for (const Size& size : draft_.sizes) stride = stride.replace(size.name, 1);
      if (stride.terms().size() != 1 || varies(stride) || stride == 1 || found != 1) continue;
      // What it shares with a thread's factor is the length of a row too.
      const Polynomial row = index.quotient(Polynomial::atom(on_axis("threadIdx", axis)));
      const bool is_row =
          row.constant().value_or(0) > 1 || (row.terms().size() == 1 && row.mentions("gridDim.x"));
      found = is_row && stride.quotient(row) != 0 ? stride.quotient(row) : stride;
    }
    const Polynomial block = Polynomial::atom(on_axis("blockDim", axis));
    const bool is_usual = std::ranges::any_of(draft_.body.locals, [&](const Polynomial& local) {
      return local.quotient(Polynomial::atom(on_axis("blockIdx", axis))) == block;
    });
    return found == 1 && is_usual ? block : found;
  }

  // As in `dim3 grid(DIV_UP(width, 16))`, whatever DIV_UP is.
  [[nodiscard]] bool is_in_hosts_grid(const Size& size, std::size_t axis) const {
    const Tokens grid = draft_.launch.followed(draft_.launch.grid(axis));
    const std::vector<Variable>& parameters = draft_.kernel.parameters;
    for (std::size_t index = 0; index < parameters.size(); ++index) {
      if (draft_.arguments.at(parameters[index].name) != size.name) continue;
      return has_token(grid, canonical(draft_.launch.argument(index)));
    }
    return false;
  }

  Polynomial unguarded_extent(std::size_t number) {
    const Axis& axis = draft_.axes[number];
    const auto grid = draft_.host_formula(draft_.launch.grid(number));
    const auto rank = [&](const Size& size) {
      const auto is_in = [&](const Polynomial& value) { return value.mentions(size.name); };
      if ((grid && is_in(*grid)) || is_in_hosts_grid(size, number)) return 4;
      const bool is_taken = std::ranges::any_of(draft_.axes, is_in, &Axis::extent);
      const bool is_inner = std::ranges::any_of(draft_.body.bounds, is_in, &Bound::most);
      if (axis.stride == 1) {  // A block for each row, say, whose length is no count of rows.
        return is_taken || is_inner || std::ranges::any_of(indices_, is_in) ? 0 : 2;
      }
      const auto is_step_in = [&](const Polynomial& index) {
        return is_in(index.quotient(Polynomial::atom(on_axis("blockIdx", number))));
      };
      // With one axis, what lies between two threads' elements does not count the threads.
      if (std::ranges::count(draft_.axes, true, &Axis::is_used) == 1 &&
          std::ranges::any_of(indices_, is_step_in))
        return 0;
      return is_taken                            ? 1
             : axis_by_name(size.name) == number ? 3
             : is_inner && !hides_index_         ? 1
                                                 : 2;
    };
    const auto passed = std::span(draft_.sizes).first(passed_sizes_);
    const auto best = std::ranges::max_element(passed, {}, rank);
    if (best != passed.end() && rank(*best) > 0) return Polynomial::atom(best->name);
    const auto given = draft_.nominal(draft_.host_value(draft_.launch.grid(number)));
    const auto stride = draft_.nominal(axis.stride);
    const std::string name = draft_.new_name(axis.stride == 1   ? "blocks"
                                             : thread_axes_ > 1 ? std::string("n") + "xyz"[number]
                                                                : "n");
    draft_.sizes.push_back({name, given && stride ? std::to_string(*given * *stride) : ""});
    return Polynomial::atom(name);
  }

  // A macro or template parameter that the kernel has for blockDim.
  [[nodiscard]] std::optional<Polynomial> block_by_name(std::size_t axis) const {
    for (const auto& [name, value] : draft_.constants) {
      const std::size_t named = axis_by_name(name);
      if (name_has(name, {"block", "threads", "tpb"}) && !name_has(name, {"per_thread", "items"}) &&
          (named == axis || (named == 3 && thread_axes_ == 1)) &&
          has_token(draft_.kernel.tokens, name)) {
        return value;
      }
    }
    return std::nullopt;
  }

  Polynomial new_block_param(std::size_t axis, std::optional<std::int64_t> given) {
    constexpr std::array<std::string_view, 3> ranges = {"8..128", "1..16", "1..4"};
    constexpr std::array<std::int64_t, 3> usual = {32, 8, 2};
    const bool is_flat = thread_axes_ <= 1;
    std::int64_t room = most_threads_;
    for (const Axis& earlier : std::span(draft_.axes).first(axis))
      room /= std::max<std::int64_t>(draft_.nominal(earlier.block).value_or(1), 1);
    const std::int64_t value =
        given.value_or(std::clamp<std::int64_t>(room, 1, is_flat ? 256 : usual[axis]));
    const std::string_view range = is_flat ? "32..1024" : ranges[axis];
    const bool is_listed = std::has_single_bit<std::uint64_t>(value) &&
                           value >= std::stoi(std::string(range)) &&
                           value <= std::stoi(std::string(range.substr(range.rfind('.') + 1)));
    const std::string name =
        draft_.new_name(is_flat ? "BLOCK" : std::string("BLOCK_") + "XYZ"[axis]);
    draft_.params.push_back(
        {name, std::to_string(value),
         fmt::format("{} times 2{}", range, is_listed ? "" : fmt::format(", {}", value))});
    made_block_ = true;
    return Polynomial::atom(name);
  }

  [[nodiscard]] Polynomial stated(const std::vector<Tokens>& extents, std::size_t axis) const {
    return axis < extents.size() ? draft_.stated(extents[axis]) : 1;
  }

  // Kernel Launcher divides the problem by the block, unless it is given other divisors.
  bool cover_as_stated(std::size_t number) {
    const Pragmas& pragmas = draft_.pragmas;
    if (pragmas.grid_size.empty() && pragmas.problem_size.empty()) return false;
    Axis& axis = draft_.axes[number];
    axis.block = block_along(number);
    axis.stride = pragmas.grid_divisor.empty() ? axis.block : stated(pragmas.grid_divisor, number);
    axis.grid = stated(pragmas.grid_size, number);
    axis.extent = pragmas.problem_size.empty() ? axis.grid * axis.stride
                                               : stated(pragmas.problem_size, number);
    if (pragmas.grid_size.empty()) axis.grid = blocks_for(axis.extent, axis.stride);
    return true;
  }

  Polynomial block_along(std::size_t axis) {
    if (!draft_.pragmas.block_size.empty()) return stated(draft_.pragmas.block_size, axis);
    if (!uses("threadIdx", axis) && !hides_index_) return 1;
    const auto given = draft_.host_value(draft_.launch.block(axis));
    const std::vector<Polynomial>& shared = draft_.body.shared_extents;
    const bool is_tied = axis < shared.size() && draft_.body.has_slot_per_thread;
    const auto named = block_by_name(axis);
    if (given && draft_.depends_on_param(*given)) return *given;
    for (const auto& [name, side] : draft_.constants) {
      if (given || !is_side_of_block(code_, name)) continue;
      doubt("the block, which is taken to be square");
      return side * side;
    }
    if (named && (!given || draft_.nominal(named) == draft_.nominal(given))) return *named;
    if ((uses("blockDim", axis) || hides_index_) && !is_tied) {
      return new_block_param(axis, draft_.nominal(given));
    }
    const Polynomial& stride = draft_.axes[axis].stride;
    const bool is_plain = stride != 1 && draft_.nominal(stride);
    if (given && !(is_plain && draft_.nominal(stride) == draft_.nominal(given))) return *given;
    doubt("the block, which the kernel takes for granted");
    if (is_plain) return stride;
    return is_tied ? shared.back() : Polynomial(thread_axes_ > 1 ? 16 : 256);
  }

  // One block, with a thread for each element.
  bool cover_with_one_block(std::size_t number) {
    const auto bound = std::ranges::find(
        draft_.body.bounds, Polynomial::atom(on_axis("threadIdx", number)), &Bound::value);
    if (bound == draft_.body.bounds.end() || !draft_.depends_on_size(bound->most)) return false;
    draft_.axes[number].block = bound->most + 1;
    require(fmt::format("{} <= {}", (bound->most + 1).text(), most_threads_));
    for (Size& size : draft_.sizes) {
      if (size.value.empty() && bound->most.mentions(size.name))
        size.value = thread_axes_ > 1 ? "16" : "256";
    }
    return true;
  }

  void cover(std::size_t number, bool is_guarded) {
    if (cover_as_stated(number)) return;
    Axis& axis = draft_.axes[number];
    if (!is_guarded) axis.stride = unguarded_stride(number);
    if (!cover_with_one_block(number)) axis.block = block_along(number);
    axis.stride = draft_.in_template_terms(axis.stride);
    if (!uses("blockIdx", number) && !hides_index_) return;
    if (!is_guarded) {
      axis.extent = unguarded_extent(number);
      doubt("the grid, since no bounds check shows how far it reaches");
      axis.is_exact = !hides_index_;
      if (axis.stride != 1 && !hides_index_) {
        require(fmt::format("{} % {} == 0", axis.extent.operand(), axis.stride.operand()));
      }
    }
    Polynomial reach = axis.stride;
    if (strides_over_grid_ && thread_axes_ == 1) {
      const std::string name = draft_.new_name("ITEMS");
      draft_.params.push_back({name, "1", "1, 4, 16"});
      reach = reach * Polynomial::atom(name);
    }
    axis.grid = blocks_for(axis.extent, reach);
  }

  void find_shared_bytes(const Polynomial& threads) {
    const auto array = std::ranges::find_if(draft_.body.shared_arrays, [](const Variable& each) {
      return !each.extents.empty() && each.extents[0].empty();
    });
    if (array == draft_.body.shared_arrays.end()) return;
    const auto renamed = draft_.arguments.find(array->type);
    const std::string type = renamed == draft_.arguments.end() ? array->type : renamed->second;
    Polynomial bytes = threads * Polynomial::atom("sizeof(" + type + ")");
    // The host's figure holds for the host's block; a larger block is given more.
    const auto given = draft_.host_formula(draft_.launch.shared_bytes());
    const auto usual_threads = draft_.nominal(threads);
    if (given && usual_threads > 0 && !draft_.depends_on_param(*given) &&
        draft_.depends_on_param(threads)) {
      const Polynomial each = given->quotient(*usual_threads);
      bytes = *given + each * (threads - *usual_threads);
    } else if (given) {
      bytes = *given;
    }
    draft_.shared_bytes = bytes.text();
    doubt("the bytes of dynamic shared memory");
  }

  TemplateDraft& draft_;
  std::string code_;
  std::vector<Polynomial> indices_;
  std::size_t passed_sizes_ = 0;  // The later ones only give the grid an extent.
  int thread_axes_ = 0;
  std::int64_t most_threads_ = largest_block;
  bool hides_index_ = false;
  bool strides_over_grid_ = false;
  bool made_block_ = false;
};

}  // namespace

void add_geometry(TemplateDraft& draft) { GeometryFinder(draft).find(); }

}  // namespace tuner::init
