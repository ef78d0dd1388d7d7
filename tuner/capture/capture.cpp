#include "tuner/capture/capture.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/capture/record/symbol_names.hpp"
#include "tuner/capture/template_writer.hpp"
#include "tuner/language/syntax/wording.hpp"

namespace tuner::capture {
namespace {

[[noreturn]] void explain_absence(const Recording& recording, const std::string& kernel) {
  if (!recording.obstacles.empty())
    throw Unavailable(recording.obstacles[0].message, recording.obstacles[0].hint);
  Tally own;
  std::vector<std::string> names;
  for (const auto& [symbol, tally] : recording.kernels) {
    if (is_named(symbol, kernel)) own += tally;
    names.emplace_back(without_template_arguments(source_name(symbol)));
  }
  if (own.calls == 0 && own.in_graphs != 0) {
    throw NoResult(
        fmt::format("{} runs only in a replayed CUDA graph, whose launches cannot be captured",
                    quote(kernel)),
        "run the program with its graphs turned off, or launch the kernel once outside them");
  }
  if (own.calls != 0) {
    throw NoResult(
        recording.shapes.empty()
            ? fmt::format("--skip leaves none of the {} launches of {}", own.calls, quote(kernel))
            : fmt::format("{} was launched only while a CUDA graph was being recorded, when no "
                          "stream may be waited for",
                          quote(kernel)));
  }
  throw NoResult(fmt::format("the program launched no kernel named {}", quote(kernel)),
                 names.empty() ? "it launched none at all"
                               : suggest(kernel, names, "without --kernel, they are listed"));
}

// The kernel, the geometry and then the shape that took the most time.
const Snapshot& heaviest(const Recording& recording) {
  const auto weight = [&](const Snapshot& snapshot) {
    const KernelLaunch& launch = snapshot.launch;
    std::int64_t alike = 0;
    for (const auto& [other, tally] : recording.shapes) {
      if (other.symbol == launch.symbol && other.grid == launch.grid && other.block == launch.block)
        alike += tally.nanoseconds;
    }
    const auto kernel = recording.kernels.find(launch.symbol);
    return std::tuple(kernel == recording.kernels.end() ? 0 : kernel->second.nanoseconds, alike,
                      recording.shapes.at(snapshot.shape).tally.nanoseconds);
  };
  return *std::ranges::max_element(recording.snapshots, {}, weight);
}

void note_what_was_not_saved(Replica& replica, const Recording& recording) {
  const Shape& own = recording.shapes.at(replica.snapshot.shape);
  const auto is_heavier = [&](const Shape& each) {
    const bool is_saved =
        std::ranges::count(recording.snapshots,
                           static_cast<std::size_t>(&each - recording.shapes.data()),
                           &Snapshot::shape) != 0;
    return !is_saved && each.launch.symbol == own.launch.symbol &&
           each.tally.nanoseconds > 2 * own.tally.nanoseconds;
  };
  if (std::ranges::any_of(recording.shapes, is_heavier)) {
    replica.notes.emplace_back(
        "another shape took over twice the time, but its data were not saved; --skip N takes a "
        "later launch");
  }
  if (!recording.obstacles.empty())
    replica.notes.push_back("a launch was not saved: " + recording.obstacles[0].message);
}

// A size may be among them, and could then be no other.
bool has_other_integers(const Replica& replica, const Layout& other) {
  for (std::size_t index = 0; index < other.buffers.size(); ++index) {
    const FoundBuffer& own = replica.layout.buffers[index];
    if (!own.variable().empty() && !own.place.is_output &&
        !(own.element.is_builtin && is_floating(own.element.scalar)) &&
        replica.saved(own.place, Moment::before) !=
            replica.saved(other.buffers[index].place, Moment::before))
      return true;
  }
  return false;
}

std::vector<SeenLaunch> launches_like(Replica& replica, const Recording& recording) {
  const Snapshot& chosen = replica.snapshot;
  const auto passed = [&](const KernelLaunch& launch) {
    std::vector<std::pair<std::size_t, std::size_t>> places;
    for (const Pointer& each : launch.pointers) {
      if (each.variable.empty() && replica.place_of(each).first != nullptr)
        places.emplace_back(each.argument, each.offset);
    }
    return places;
  };
  std::vector<SeenLaunch> launches = {
      {chosen.launch, std::max<std::int64_t>(recording.shapes[chosen.shape].tally.calls, 1),
       replica.layout}};
  std::int64_t left_out = 0;
  for (std::size_t shape = 0; shape < recording.shapes.size(); ++shape) {
    const auto& [launch, tally] = recording.shapes[shape];
    if (shape == chosen.shape || launch.symbol != chosen.launch.symbol || tally.calls == 0)
      continue;
    if (passed(launch) != passed(chosen.launch) || launch.cluster != chosen.launch.cluster) {
      left_out += tally.calls;
      continue;
    }
    SeenLaunch& seen = launches.emplace_back(SeenLaunch{launch, tally.calls});
    const auto saved = std::ranges::find(recording.snapshots, shape, &Snapshot::shape);
    if (saved == recording.snapshots.end()) continue;
    seen.launch = saved->launch;
    seen.layout = replica.layout_of(*saved);
    if (seen.layout && has_other_integers(replica, *seen.layout)) {
      replica.notes.emplace_back(
          "the other launches are left out, since the kernel's __constant__ or __device__ "
          "variables differ between them");
      launches.resize(1);
      return launches;
    }
  }
  if (left_out != 0)
    replica.notes.push_back(
        fmt::format("{} launches with other null pointers or clusters are left out", left_out));
  return launches;
}

}  // namespace

Captured make_template(const Recording& recording, const std::string& kernel,
                       const KernelSource::Request& request, const std::filesystem::path& folder,
                       const std::filesystem::path& worker_program) {
  if (recording.snapshots.empty()) explain_absence(recording, kernel);
  const Snapshot& snapshot = heaviest(recording);
  const Tally& tally = recording.shapes.at(snapshot.shape).tally;
  const double seconds = tally.timed == 0 ? 0.1
                                          : 1e-9 * static_cast<double>(tally.nanoseconds) /
                                                static_cast<double>(tally.timed);
  KernelSource source(request, folder, snapshot.launch.symbol, snapshot.arch);
  Replayer replayer(worker_program, folder);
  Replica replica(source, replayer, folder, snapshot, seconds);
  std::vector<std::string> others;
  for (const auto& [symbol, each] : recording.kernels) {
    if (symbol != snapshot.launch.symbol && is_named(symbol, kernel))
      others.push_back(source_name(symbol));
  }
  if (!others.empty())
    replica.notes.push_back(fmt::format("{} took the most time; --kernel chooses another: {}",
                                        source_name(snapshot.launch.symbol), listing(others)));
  note_what_was_not_saved(replica, recording);
  FoundParams found = find_params(replica, source);
  std::vector<SeenLaunch> launches = launches_like(replica, recording);
  return write_template(replica, source, std::move(found), std::move(launches),
                        request.output.parent_path());
}

}  // namespace tuner::capture
