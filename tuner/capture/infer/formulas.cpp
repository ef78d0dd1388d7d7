#include "tuner/capture/infer/formulas.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "tuner/capture/replay/traced_program.hpp"

namespace tuner::capture {
namespace {

constexpr std::int64_t unbounded = std::int64_t{1} << 60;

struct NoFormula {
  std::string subject;
};

std::string operand(const std::string& text) {
  return text.find(" + ") == std::string::npos && text.find(" - ") == std::string::npos
             ? text
             : "(" + text + ")";
}

std::int64_t power_of(std::int64_t base, int power) {
  return power == 2 ? base * base : power == 1 ? base : 1;
}

const Pointer* counterpart(const Pointer& pointer, const KernelLaunch& launch) {
  const auto found = std::ranges::find_if(
      launch.pointers, [&](const Pointer& each) { return each.has_place_of(pointer); });
  return found == launch.pointers.end() ? nullptr : &*found;
}

class FormulaFinder {
 public:
  FormulaFinder(const Replica& replica, const FoundParams& found,
                const std::vector<SeenLaunch>& launches,
                const std::vector<std::string>& buffer_names, FreeNames& names)
      : replica_(replica),
        found_(found),
        launches_(launches),
        buffer_names_(buffer_names),
        names_(names) {}

  Formulas find() {
    add_integers();
    for (std::size_t axis = 0; axis < 3; ++axis) {
      result_.launch.block.push_back(block(axis));
      result_.launch.grid.push_back(grid(axis));
    }
    const Series shared = series([](const SeenLaunch& each) { return each.launch.shared_bytes; });
    if (std::ranges::max(shared) != 0) {
      result_.launch.shared_bytes = scaled(
          "the shared memory", [](const KernelLaunch& launch) { return launch.shared_bytes; },
          [](const FoundParam& param) { return param.shared; });
      if (std::ranges::any_of(found_.params, &FoundParam::is_shared_unsure)) {
        result_.launch.shared_bytes =
            fmt::format("max({}, {})", result_.launch.shared_bytes, std::ranges::min(shared));
      }
    }
    const std::vector<Pointer>& pointers = launches_[0].launch.pointers;
    for (std::size_t index = 0; index < pointers.size(); ++index) {
      if (pointers[index].map.exists()) add_map(index);
    }
    for (std::size_t index = 0; index < replica_.layout.buffers.size(); ++index)
      result_.lengths.push_back(length(index));
    for (std::size_t index = 0; index < pointers.size(); ++index)
      result_.offsets.push_back(offset(index));
    finish_sizes();
    return std::move(result_);
  }

 private:
  template <class Read>
  [[nodiscard]] Series series(Read read) const {
    Series values;
    for (const SeenLaunch& each : launches_) values.push_back(read(each));
    return values;
  }

  std::string exactly(const Series& values, const std::string& subject) {
    if (const auto fitted = fitter_.formula({values, values})) return fitted->text;
    throw NoFormula{subject};
  }

  // For a number that the program has, and does not pass.
  std::string new_size(const std::string& wanted, const Series& values) {
    const std::string name = names_.take(wanted);
    fitter_.add({name, values});
    own_sizes_.insert(name);
    return name;
  }

  void add_integers() {
    std::vector<std::pair<const Member*, FormulaFitter::Size>> all;
    for (const Holder& holder : replica_.holders) {
      for (const Member& member : holder.members) {
        if (member.kind != Member::Kind::number || is_floating(member.scalar) || member.bytes < 4 ||
            !member.enum_type.empty() || !holder.variable.empty())
          continue;
        const Series values = series([&](const SeenLaunch& each) {
          const std::uint8_t* bytes = &each.launch.arguments[holder.argument][member.offset];
          return std::llround(std::clamp(
              as_double(decode_scalar(reinterpret_cast<const char*>(bytes), member.scalar)), -1.0,
              0x1p50));
        });
        const auto [least, most] = std::ranges::minmax(values);
        if (least >= 0 && most > 1 && most < std::int64_t{1} << 40)
          all.push_back({&member, {names_.take(holder, member), values}});
      }
    }
    // One that always was another, or the product of two, is a stride or a total. Such come last.
    for (std::size_t index = all.size(); index-- > 0;) {
      if (is_constant(all[index].second.values)) continue;
      FormulaFitter others;
      for (const auto& [member, size] : all) {
        if (member != all[index].first && std::ranges::max(size.values) > 1) others.add(size);
      }
      const Series& values = all[index].second.values;
      if (!others.product({values, values})) continue;
      derived_.emplace_back(all[index].first, values);
      all.erase(all.begin() + static_cast<std::ptrdiff_t>(index));
    }
    for (auto& [member, size] : all) {
      members_[size.name] = member;
      fitter_.add(std::move(size));
    }
  }

  // A program may choose its block by the size, but its code is the same in each launch.
  [[nodiscard]] static std::int64_t value_in(const FoundParam& param, const KernelLaunch& launch) {
    return param.kind == FoundParam::Kind::block ? launch.block[param.place] : param.value;
  }

  template <class Read, class Power>
  std::string scaled(const std::string& subject, Read read, Power power) {
    std::vector<std::string> above;
    std::vector<std::string> below;
    std::int64_t times = 1;
    std::int64_t over = 1;
    for (const FoundParam& param : found_.params) {
      const int own = power(param);
      (own > 0 ? over : times) *= power_of(param.value, std::abs(own));
      for (int count = 0; count < std::abs(own); ++count)
        (own > 0 ? above : below).push_back(param.name);
    }
    const Series base = series([&](const SeenLaunch& each) {
      std::int64_t value = read(each.launch);
      for (const FoundParam& param : found_.params)
        value = value * power_of(param.value, power(param)) /
                power_of(value_in(param, each.launch), power(param));
      return value;
    });
    const bool is_number =
        is_constant(base) && (!above.empty() || !below.empty() || subject == "the block");
    if (is_number) times *= base[0];
    if (!is_number && above.empty() && below.empty()) return exactly(base, subject);
    if (!is_number) above.insert(above.begin(), operand(exactly(base, subject)));
    const std::int64_t common = std::gcd(times, over);
    if (times != common || above.empty())
      above.insert(above.begin(), std::to_string(times / common));
    if (over != common) below.push_back(std::to_string(over / common));
    if (below.empty()) return join(above, " * ");
    return fmt::format("ceil_div({}, {})", join(above, " * "), join(below, " * "));
  }

  std::string block(std::size_t axis) {
    return scaled(
        "the block", [&](const KernelLaunch& launch) { return launch.block[axis]; },
        [&](const FoundParam& param) { return param.block[axis]; });
  }

  // What one block takes along the axis, in params.
  [[nodiscard]] std::pair<Series, std::string> share_of_block(std::size_t axis,
                                                              bool by_block) const {
    Series values(launches_.size(), 1);
    std::vector<std::string> names;
    for (const FoundParam& param : found_.params) {
      const int power = by_block ? std::max(param.block[axis], 0) : -param.grid[axis];
      for (std::size_t index = 0; index < values.size(); ++index)
        values[index] *= power_of(value_in(param, launches_[index].launch), power);
      names.insert(names.end(), power, param.name);
    }
    return {values, join(names, " * ")};
  }

  // A kernel that strides over its grid may also be given several pieces for each block.
  std::string any_grid(const Series& blocks) {
    const auto [threads, text] = share_of_block(0, true);
    const std::int64_t usual = text.empty() ? launches_[0].launch.block[0] : 1;
    const auto whole = fitter_.quotient(blocks, threads, text, usual, !is_constant(blocks));
    std::string name = names_.take(whole || !is_constant(blocks) ? "PER_BLOCK" : "BLOCKS");
    if (whole || !is_constant(blocks)) {
      result_.params.push_back({fmt::format("param {} = 1, 2, 4, 8, 16 default 1", name)});
      return fmt::format("ceil_div({}, {})", whole ? *whole : new_size("blocks", blocks), name);
    }
    std::vector<std::string> values;
    for (std::int64_t each = blocks[0] % 4 == 0 ? blocks[0] / 4 : blocks[0]; each <= 16 * blocks[0];
         each *= 2)
      values.push_back(std::to_string(each));
    result_.params.push_back(
        {fmt::format("param {} = {} default {}", name, join(values, ", "), blocks[0])});
    return name;
  }

  std::string grid(std::size_t axis) {
    const Series blocks = series([&](const SeenLaunch& each) { return each.launch.grid[axis]; });
    if (axis == 0 && found_.takes_any_grid) return any_grid(blocks);
    const auto [share, text] = share_of_block(axis, false);
    if (auto fitted = fitter_.quotient(blocks, share, text,
                                       text.empty() ? launches_[0].launch.block[axis] : 1))
      return *fitted;
    Series extent(blocks.size());
    std::ranges::transform(blocks, share, extent.begin(), std::multiplies());
    std::string name =
        new_size(fmt::format("{}_{}", text.empty() ? "blocks" : "extent", "xyz"[axis]), extent);
    if (text.empty()) return name;
    result_.requirements.push_back(
        {fmt::format("require {} % {} == 0", name,
                     text.find(' ') == std::string::npos ? text : "(" + text + ")")});
    return fmt::format("ceil_div({}, {})", name, text);
  }

  void add_map(std::size_t index) {
    const Pointer& pointer = launches_[0].launch.pointers[index];
    const std::string& name = buffer_names_[replica_.layout.targets[index]];
    const auto column = [&](std::vector<std::int64_t> TensorMap::* list, std::size_t axis,
                            std::int64_t unit) {
      return series([&](const SeenLaunch& each) {
        const Pointer* own = counterpart(pointer, each.launch);
        if (own == nullptr || own->map.box != pointer.map.box)
          throw NoFormula{"the box of a tensor map"};
        return (own->map.*list)[axis] / unit;
      });
    };
    Formulas::Map& map = result_.maps[index];
    for (std::size_t axis = 0; axis < pointer.map.dims.size(); ++axis) {
      const Series dims = column(&TensorMap::dims, axis, 1);
      const auto fitted =
          is_constant(dims) ? fitter_.formula({dims, dims}) : fitter_.product({dims, dims});
      map.dims.push_back(fitted ? fitted->text
                                : new_size(fmt::format("{}_dim{}", name, axis), dims));
      const auto sets_it = [&](const FoundParam& each) {
        return each.kind != FoundParam::Kind::block && each.value == pointer.map.box[axis];
      };
      const auto param = std::ranges::find_if(found_.params, sets_it);
      map.box.push_back(param != found_.params.end() ? param->name
                                                     : std::to_string(pointer.map.box[axis]));
    }
    for (std::size_t axis = 0; axis < pointer.map.strides.size(); ++axis)
      map.strides.push_back(exactly(
          column(&TensorMap::strides, axis, element_of(pointer.map).bytes), "a stride of " + name));
  }

  [[nodiscard]] std::int64_t room_in(const SeenLaunch& seen, std::size_t index) const {
    if (seen.layout) return static_cast<std::int64_t>(seen.layout->buffers[index].room);
    const FoundBuffer& buffer = replica_.layout.buffers[index];
    const Pointer& first = launches_[0].launch.pointers[buffer.first_pointer];
    const Pointer* own = counterpart(first, seen.launch);
    return own == nullptr ? unbounded
                          : static_cast<std::int64_t>(
                                own->end - (first.address == buffer.place.address ? own->address
                                                                                  : own->begin));
  }

  // The trace gives what was touched. A stencil skips its edge and a gather most of its table, so
  // the allocation, or a product just above, may be the better length.
  Fitted length(std::size_t index) {
    const FoundBuffer& buffer = replica_.layout.buffers[index];
    const std::int64_t unit = buffer.element.bytes;
    const auto touched = static_cast<std::int64_t>(buffer.place.bytes) / unit;
    if (!buffer.variable().empty()) return {std::to_string(touched), touched};
    const Bounds loose{series([&](const SeenLaunch& each) {
                         return each.layout ? each.layout->buffers[index].place.bytes / unit : 0;
                       }),
                       series([&](const SeenLaunch& each) { return room_in(each, index) / unit; })};
    Bounds exact = loose;
    Bounds allocated = loose;
    Bounds near = loose;
    for (std::size_t at = 0; at < launches_.size(); ++at) {
      if (!launches_[at].layout) continue;
      const FoundBuffer& own = launches_[at].layout->buffers[index];
      exact.most[at] = loose.least[at];
      if (!own.has_holes) near.most[at] = std::min(loose.most[at], (loose.least[at] * 5 / 4) + 4);
      if (own.fills_allocation && near.most[at] == loose.most[at])
        allocated.least[at] = loose.most[at];
    }
    std::optional<Fitted> fitted = touched > 1 ? fitter_.product(exact) : std::nullopt;
    if (!fitted && allocated.least[0] != touched) fitted = fitter_.product(allocated);
    if (!fitted && allocated.least[0] != touched) fitted = fitter_.formula(allocated);
    if (!fitted && buffer.has_holes) fitted = fitter_.product(near);
    if (!fitted && launches_.size() == 1 && !buffer.place.is_poisoned && touched > 64) {
      near.most[0] = std::min(near.most[0], touched + (touched / 64));
      fitted = fitter_.product(near);
    }
    if (!fitted) fitted = fitter_.formula(exact);
    if (!fitted) fitted = fitter_.product(near);
    if (!fitted && buffer.has_holes) {
      near.least[0] = std::min(std::ranges::max(loose.least), loose.most[0]);
      fitted = fitter_.formula(near);
    }
    if (!fitted) throw NoFormula{"the length of " + buffer_names_[index]};
    return *fitted;
  }

  std::string offset(std::size_t index) {
    const std::vector<Pointer>& pointers = launches_[0].launch.pointers;
    const std::size_t target = replica_.layout.targets[index];
    const FoundBuffer& buffer = replica_.layout.buffers[target];
    const Pointer& first = pointers[buffer.first_pointer];
    const std::string subject = "an offset in " + buffer_names_[target];
    if (first.address == buffer.place.address && index == buffer.first_pointer) return "0";
    Bounds bounds;
    for (const SeenLaunch& each : launches_) {
      const Pointer* own = counterpart(pointers[index], each.launch);
      const Pointer* start = counterpart(first, each.launch);
      const bool is_known =
          own != nullptr &&
          (each.layout || (start != nullptr && first.address == buffer.place.address));
      const std::uint64_t bytes =
          !is_known ? 0
                    : own->address - (each.layout ? each.layout->buffers[target].place.address
                                                  : start->address);
      bounds.least.push_back(static_cast<std::int64_t>(bytes) / buffer.element.bytes);
      bounds.most.push_back(is_known ? bounds.least.back() : unbounded);
    }
    if (const auto fitted = fitter_.formula(bounds)) return fitted->text;
    throw NoFormula{subject};
  }

  // Whether launches that agree in all the sizes agree in it too, unlike the number of a step.
  [[nodiscard]] bool follows_sizes(const Series& values) const {
    std::map<Series, std::int64_t> seen;
    for (std::size_t at = 0; at < values.size(); ++at) {
      Series key;
      for (const FormulaFitter::Size& size : result_.sizes) key.push_back(size.values[at]);
      if (seen.try_emplace(key, values[at]).first->second != values[at]) return false;
    }
    return true;
  }

  void finish_sizes() {
    for (const auto& [member, values] : derived_)
      result_.integers[member] = exactly(values, "an argument");
    const auto is_used = [&](const std::string& name) {
      return fitter_.is_used(name) || own_sizes_.contains(name);
    };
    for (const FormulaFitter::Size& size : fitter_.sizes()) {
      if (is_used(size.name)) result_.sizes.push_back(size);
    }
    for (const FormulaFitter::Size& size : fitter_.sizes()) {
      if (!is_used(size.name) && !is_constant(size.values) && follows_sizes(size.values))
        result_.sizes.push_back(size);
    }
    for (const auto& [name, member] : members_) {
      if (std::ranges::count(result_.sizes, name, &FormulaFitter::Size::name) != 0) {
        result_.integers[member] = name;
      } else {
        names_.give_back(name);
      }
    }
    if (std::ranges::all_of(result_.sizes, is_constant, &FormulaFitter::Size::values)) return;
    std::int64_t lanes = 1;
    const std::int64_t widest =
        KernelPtx(replica_.built.binary.ptx, replica_.built.kernel.symbol).widest_access();
    for (const FoundBuffer& buffer : replica_.layout.buffers)
      lanes = std::max(lanes, widest / buffer.element.bytes);
    for (const auto& [name, values] : result_.sizes) {
      const std::int64_t multiple =
          std::reduce(values.begin(), values.end(), lanes, std::gcd<std::int64_t, std::int64_t>);
      if (is_constant(values)) {
        result_.requirements.push_back(
            {fmt::format("require {} == {}", name, values[0]), "it was the same in every launch"});
      } else if (multiple > 1) {
        result_.requirements.push_back({fmt::format("require {} % {} == 0", name, multiple),
                                        "it always was, and the kernel loads or stores vectors"});
      }
    }
  }

  const Replica& replica_;
  const FoundParams& found_;
  const std::vector<SeenLaunch>& launches_;
  const std::vector<std::string>& buffer_names_;
  FreeNames& names_;
  FormulaFitter fitter_;
  std::map<std::string, const Member*> members_;  // By the names of their sizes.
  std::set<std::string> own_sizes_;
  std::vector<std::pair<const Member*, Series>> derived_;
  Formulas result_;
};

}  // namespace

std::optional<Formulas> find_formulas(const Replica& replica, const FoundParams& found,
                                      const std::vector<SeenLaunch>& launches,
                                      const std::vector<std::string>& buffer_names,
                                      FreeNames& names, std::string& obstacle) try {
  FreeNames tentative = names;
  Formulas formulas = FormulaFinder(replica, found, launches, buffer_names, tentative).find();
  names = std::move(tentative);
  return formulas;
} catch (const NoFormula& failure) {
  obstacle = failure.subject;
  return std::nullopt;
}

}  // namespace tuner::capture
