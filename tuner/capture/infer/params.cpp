#include "tuner/capture/infer/params.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/capture/replay/traced_program.hpp"
#include "tuner/import/init/template_draft.hpp"
#include "tuner/support/cell_text.hpp"
#include "tuner/support/stopwatch.hpp"

namespace tuner::capture {
namespace {

using Powers = FoundParam::Powers;

constexpr double seconds_for_one_change = 6;
constexpr double seconds_for_all = 60;

// 0 if it does not divide.
std::int64_t doubled(std::int64_t number, int times, bool rounds_up = false) {
  if (times >= 0) return number << times;
  const std::int64_t divisor = 1 << -times;
  return rounds_up || number % divisor == 0 ? (number + divisor - 1) / divisor : 0;
}

// `step` is 1 for twice the value, and -1 for half.
std::optional<KernelLaunch> launch_with(KernelLaunch launch, const FoundParam& param, int step) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    launch.block[axis] = doubled(launch.block[axis], step * param.block[axis]);
    launch.grid[axis] = doubled(launch.grid[axis], step * param.grid[axis], true);
  }
  launch.shared_bytes = doubled(launch.shared_bytes, step * param.shared, true);
  for (Pointer& pointer : launch.pointers) {
    if (param.kind != FoundParam::Kind::block)
      std::ranges::replace(pointer.map.box, param.value, doubled(param.value, step));
  }
  if (launch.block_threads() == 0 || launch.block_threads() > 1024) return std::nullopt;
  return launch;
}

// The likeliest first.
std::vector<Powers> block_guesses(const FoundParam& param, const Extent& block) {
  if (param.kind == FoundParam::Kind::block) return {param.block};
  std::vector<Powers> guesses;
  const auto add = [&](const Powers& powers) {
    if (std::ranges::count(guesses, powers) == 0) guesses.push_back(powers);
  };
  const auto equals = [&](int axis) {
    return block[axis] == param.value && param.value > 1 ? 1 : 0;
  };
  add({equals(0), equals(1), equals(2)});
  add({equals(0), 0, 0});
  add({0, equals(1), 0});
  if (block[0] == param.value * param.value) add({2, 0, 0});
  add({0, 0, 0});
  if (block[0] % param.value == 0) add({1, 0, 0});
  add({-1, 0, 0});
  if (block[1] > 1) add({0, -1, 0});
  return guesses;
}

// Too many blocks often do no harm, so the smallest grids come first.
std::vector<Powers> grid_guesses(const KernelLaunch& launch, int step) {
  std::vector<Powers> guesses = {{0, 0, 0}, {-1, 0, 0}};
  if (launch.grid[1] * launch.block[1] > 1)
    guesses.insert(guesses.end(), {{0, -1, 0}, {-1, -1, 0}});
  if (launch.grid[2] * launch.block[2] > 1) guesses.push_back({0, 0, -1});
  if (step > 0) std::ranges::reverse(guesses);
  guesses.push_back({-2, 0, 0});
  return guesses;
}

std::string code_of(const BuiltKernel& built) {
  return KernelPtx(built.binary.ptx, built.kernel.symbol).code() +
         std::to_string(built.kernel.shared_bytes);
}

class ParamFinder {
 public:
  ParamFinder(Replica& replica, KernelSource& source)
      : replica_(replica), source_(source), launch_(replica.snapshot.launch) {}

  FoundParams find() {
    const std::vector<std::string>& arguments = replica_.variation.template_arguments;
    for (std::size_t place = 0; place < arguments.size(); ++place) {
      const std::string& text = arguments[place];
      const auto value = parse_integer(std::string_view(text).substr(0, text.find_first_of("ul")));
      const bool has_name = arguments.size() == source_.template_parameters.size();
      const std::string name =
          has_name ? source_.template_parameters[place] : fmt::format("ARG{}", place + 1);
      if (value) consider({FoundParam::Kind::template_argument, name, *value, place});
    }
    for (const SourceConstant& each : source_.constants) {
      const auto given = replica_.variation.macros.find(each.macro);
      consider({FoundParam::Kind::macro, each.macro,
                given != replica_.variation.macros.end() ? given->second : each.value});
    }
    consider_block();
    KernelLaunch fewer = launch_;
    fewer.grid[0] /= 2;
    found_.takes_any_grid = fewer.grid[0] != 0 && replica_.reproduces(replica_.built, fewer);
    return std::move(found_);
  }

 private:
  void consider_block() {
    const KernelPtx ptx(replica_.built.binary.ptx, replica_.built.kernel.symbol);
    const bool is_flat = launch_.block[1] * launch_.block[2] == 1;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const auto sets_it = [&](const FoundParam& each) { return each.block[axis] != 0; };
      if (!ptx.mentions(std::string("%ntid.") + "xyz"[axis]) ||
          std::ranges::any_of(found_.params, sets_it) || (axis != 0 && launch_.block[axis] == 1))
        continue;
      FoundParam param{FoundParam::Kind::block,
                       is_flat ? "BLOCK" : std::string("BLOCK_") + "XYZ"[axis], launch_.block[axis],
                       axis};
      param.block[axis] = 1;
      consider(param);
    }
  }

  // A number with another name may say how much work to do, such as the steps of a series.
  void consider(const FoundParam& param) {
    const bool is_plausible =
        init::looks_tunable(param.name) && !init::name_has(param.name, {"use_", "warp_size"});
    if (param.value < 1 || (!is_plausible && (param.value == 1 ||
                                              std::ranges::count(launch_.block, param.value) == 0)))
      return;
    for (const int step : {-1, 1}) {
      if (doubled(param.value, step) == 0) continue;
      if (stopwatch_.seconds() > seconds_for_all) {
        found_.is_complete = false;
        return;
      }
      const BuiltKernel code = code_with(param, doubled(param.value, step));
      if (!code.binary.ok) continue;
      if (param.kind != FoundParam::Kind::block && code_of(code) == code_of(replica_.built))
        return;  // It is the host's, or another kernel's.
      const std::optional<FoundParam> found = find_geometry(param, code, step, is_plausible);
      if (!found) continue;
      find_shared(found_.params.emplace_back(*found), code, step);
      return;
    }
    if (is_plausible) found_.refused.push_back(param.name);
  }

  BuiltKernel code_with(const FoundParam& param, std::int64_t value) {
    if (param.kind == FoundParam::Kind::block) return replica_.built;
    Variation variation = replica_.variation;
    if (param.kind == FoundParam::Kind::macro) {
      variation.macros[param.name] = value;
    } else {
      variation.template_arguments[param.place] = std::to_string(value);
    }
    return source_.build(variation);
  }

  bool passes(const FoundParam& param, const BuiltKernel& code, int step) {
    const auto launch = launch_with(launch_, param, step);
    return launch && replica_.reproduces(code, *launch);
  }

  // The geometry is looked for with shared memory to spare, and then the least is.
  [[nodiscard]] FoundParam with_spare_shared(FoundParam param, int step) const {
    constexpr std::int64_t usual_shared_bytes = 48 << 10;
    const bool has_room = 4 * launch_.shared_bytes <= usual_shared_bytes;
    param.shared = step < 0 || launch_.shared_bytes == 0 ? 0 : has_room ? 2 : 1;
    return param;
  }

  // Too many threads or blocks often do no harm, so a guess that also holds the other way is best.
  std::optional<FoundParam> find_geometry(FoundParam guess, const BuiltKernel& code, int step,
                                          bool is_plausible) {
    const Stopwatch since;
    std::optional<FoundParam> first;
    std::optional<BuiltKernel> opposite;
    guess = with_spare_shared(guess, step);
    for (const Powers& block : block_guesses(guess, launch_.block)) {
      for (const Powers& grid : grid_guesses(launch_, step)) {
        if (since.seconds() > seconds_for_one_change) return first;
        guess.block = block;
        guess.grid = grid;
        if ((!is_plausible && block == Powers{}) || !passes(guess, code, step)) continue;
        // If the same launch suits the old code too, the two are equal by chance.
        if (!is_plausible && passes(guess, replica_.built, step)) return first;
        const FoundParam grown = with_spare_shared(guess, 1);
        if (step > 0 || !launch_with(launch_, grown, 1)) return first.value_or(guess);
        if (!opposite) opposite = code_with(guess, doubled(guess.value, 1));
        if (!opposite->binary.ok || passes(grown, *opposite, 1)) return guess;
        if (!first) first = guess;
        break;
      }
    }
    return first;
  }

  void find_shared(FoundParam& param, const BuiltKernel& code, int step) {
    if (launch_.shared_bytes == 0) return;
    FoundParam guess = param;
    for (guess.shared -= step; guess.shared >= 0 && guess.shared <= 2 && passes(guess, code, step);
         guess.shared -= step)
      param = guess;
    // A block gets its shared memory in units, so a little too little goes unnoticed.
    constexpr std::int64_t shared_unit = 256;
    param.is_shared_unsure = doubled(launch_.shared_bytes, step * param.shared) <= shared_unit;
    if (param.is_shared_unsure)
      param.shared = std::clamp(param.block[0] + param.block[1] + param.block[2], 1, 2);
  }

  Replica& replica_;
  KernelSource& source_;
  const KernelLaunch& launch_;
  FoundParams found_;
  Stopwatch stopwatch_;
};

}  // namespace

FoundParams find_params(Replica& replica, KernelSource& source) {
  return ParamFinder(replica, source).find();
}

}  // namespace tuner::capture
