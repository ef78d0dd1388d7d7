#include "tuner/capture/infer/replica.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "tuner/backend/elf_file.hpp"
#include "tuner/capture/record/symbol_names.hpp"
#include "tuner/capture/replay/comparison.hpp"
#include "tuner/capture/replay/traced_program.hpp"
#include "tuner/import/init/template_draft.hpp"
#include "tuner/support/text.hpp"

namespace tuner::capture {
namespace {

constexpr const char* flat_hint = "a template passes flat arrays: pass a base address and offsets";

KernelPtx ptx_of(const BuiltKernel& code) { return {code.binary.ptx, code.kernel.symbol}; }

void name_symbols(std::vector<Placement>& placements, const BuiltKernel& code) {
  if (std::ranges::all_of(placements,
                          [](const Placement& each) { return each.memory.variable.empty(); }))
    return;
  for (const std::string& symbol : ptx_of(code).variables()) {
    for (Placement& each : placements) {
      if (each.memory.variable == source_name(symbol)) each.symbol = symbol;
    }
  }
}

std::string initial_contents(const ElfFile& cubin, const std::string& symbol, std::size_t bytes) {
  const auto found = std::ranges::find(cubin.symbols(), symbol, &ElfFile::Symbol::name);
  const bool has_some = found != cubin.symbols().end() &&
                        cubin.sections().at(found->entry.st_shndx).name != ".nv.global";
  std::string contents(has_some ? cubin.contents(*found) : "");
  contents.resize(bytes);
  return contents;
}

bool is_close(const Replayed& replayed, const Layout& layout) {
  for (std::size_t index = 0; index < replayed.differences.size(); ++index) {
    if (replayed.differences[index].error > rounding_error(layout.buffers[index].place.scalar))
      return false;
  }
  return replayed.failure.empty();
}

void note_differences(const Replayed& replayed, Layout& layout) {
  for (std::size_t index = 0; index < replayed.differences.size(); ++index) {
    Difference& worst = layout.buffers[index].difference;
    if (replayed.differences[index].error > worst.error) worst = replayed.differences[index];
  }
}

// The ways in which programs are often built, and that the source cannot show.
std::vector<Variation> guesses(const Variation& first, const KernelSource& source,
                               const Snapshot& snapshot) {
  std::vector<Variation> all = {first};
  if (snapshot.arch >= 90 && !first.is_for_one_arch) all.emplace_back(first).is_for_one_arch = true;
  for (const SourceConstant& each : source.constants) {
    const std::int64_t threads = snapshot.launch.block[0];
    if (each.replacement.empty() && !first.macros.contains(each.macro) && each.value != threads &&
        init::looks_tunable(each.name))
      all.emplace_back(first).macros[each.macro] = threads;
  }
  const std::size_t plain = all.size();
  for (std::size_t index = 0; index < plain; ++index)
    all.emplace_back(Variation(all[index])).options.emplace_back("--use_fast_math");
  all.emplace_back(first).options.emplace_back("--fmad=false");
  return all;
}

}  // namespace

struct Replica::Attempt {
  Variation variation;
  BuiltKernel code;
  Replayed traced;
  Layout layout;
  Replayed result{"it was not run"};
  bool has_same_shared = false;

  [[nodiscard]] bool has_output() const {
    return std::ranges::any_of(layout.buffers,
                               [](const FoundBuffer& each) { return each.place.is_output; });
  }
  // Less is better, and all zeros cannot be bettered.
  [[nodiscard]] auto faults() const {
    double error = 0;
    for (const Difference& each : result.differences) error = std::max(error, each.error);
    const bool is_identical = std::ranges::all_of(result.differences, &Difference::is_identical);
    return std::tuple(!is_close(result, layout) || !has_output(), !has_same_shared,
                      traced.unexplained_bytes, !is_identical, error);
  }
};

Replica::Replica(KernelSource& source, Replayer& replayer, std::filesystem::path folder,
                 Snapshot saved, double expected_s)
    : snapshot(std::move(saved)),
      source_(source),
      replayer_(replayer),
      folder_(std::move(folder)),
      expected_s_(expected_s) {
  std::tie(variation, built) = source.first_build();
  const KernelPtx code = ptx_of(built);
  if (std::ranges::any_of(std::array{"tex.", "tld4.", "suld.", "sust."},
                          [&](const char* start) { return code.has_opcode(start); })) {
    throw InputError("the kernel uses a texture or a surface, which cannot be captured",
                     "write the template with `tuner init`, and add a `texture` line");
  }
  read_arguments();
  read_variables();
  drop_unused(snapshot);
  choose_variation();
  clear_old_results();
}

std::string Replica::saved(const Placement& place, Moment moment) const {
  return read_saved(folder_, place.memory, moment, place.address, place.bytes);
}

std::pair<const Holder*, const Member*> Replica::place_of(const Pointer& pointer) const {
  for (const Holder& holder : holders) {
    for (const Member& member : holder.members) {
      const auto kind = pointer.map.exists() ? Member::Kind::tensor_map : Member::Kind::address;
      if (holder.holds(pointer, member) && member.kind == kind) return {&holder, &member};
    }
  }
  return {};
}

void Replica::read_arguments() {
  const std::vector<Bytes>& arguments = snapshot.launch.arguments;
  const auto has_size = [](const Bytes& bytes, const ProbedType& type) {
    return std::cmp_equal(bytes.size(), type.bytes);
  };
  if (!std::ranges::equal(arguments, built.parameters, has_size)) {
    throw InputError(
        fmt::format("the program's {} has other parameters than the source's", source_.kernel()),
        "name the source that it was built from, with the same -D options");
  }
  source_.parameter_names.resize(arguments.size());
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::string& name = source_.parameter_names[index];
    Holder& holder =
        holders.emplace_back(Holder{.name = name.empty() ? fmt::format("arg{}", index + 1) : name,
                                    .argument = index,
                                    .bytes = arguments[index]});
    take_apart(holder, built.parameters[index], snapshot.launch.pointers, source_, variation);
    for (const Member& member : holder.members) {
      const bool is_found = std::ranges::any_of(snapshot.launch.pointers, [&](const Pointer& each) {
        return holder.holds(each, member) && each.map.exists();
      });
      const auto start = holder.bytes.begin() + member.offset;
      if (member.kind != Member::Kind::tensor_map || is_found ||
          (holder.form != Holder::Form::itself &&
           std::count(start, start + member.bytes, 0) == member.bytes))
        continue;
      throw InputError(fmt::format("the tensor map {}{} is not from cuTensorMapEncodeTiled",
                                   holder.name, member.path),
                       "a template can make only tiled maps");
    }
  }
}

void Replica::read_variables() {
  const ElfFile cubin(built.binary.image);
  for (const std::string& symbol : ptx_of(built).variables()) {
    const std::string name = source_name(symbol);
    const auto memory = std::ranges::find(snapshot.memories, name, &Memory::variable);
    if (memory == snapshot.memories.end() || name.starts_with('$')) continue;
    const std::string contents = saved({*memory, memory->begin, memory->bytes}, Moment::before);
    if (memory->changed_chunks.empty() &&
        contents == initial_contents(cubin, symbol, memory->bytes))
      continue;
    const Binary probed = source_.probe(
        variation,
        fmt::format(
            "template <class tuner_T> struct tuner_innermost {{ using tuner_is = tuner_T; }};\n"
            "template <class tuner_T, size_t tuner_n> struct tuner_innermost<tuner_T[tuner_n]> : "
            "tuner_innermost<tuner_T> {{}};\n"
            "using tuner_item = tuner_innermost<decltype({})>::tuner_is;\n",
            name),
        {"tuner_describe<tuner_item>"});
    if (!probed.ok) {
      throw InputError(
          fmt::format("the kernel depends on the variable {}, which a template cannot name", name),
          "declare it outside any function or class");
    }
    const ProbedType type = parse_probed_types(probed.types.at(1)).at(0);
    variables_[name] = element_of(type);
    if (std::ranges::count(snapshot.launch.pointers, name, &Pointer::variable) == 0) continue;
    Holder holder{.name = name, .variable = name, .bytes = {contents.begin(), contents.end()}};
    take_apart(holder, type, snapshot.launch.pointers, source_, variation);
    if (std::ranges::count(holder.members, Member::Kind::number, &Member::kind) ==
        std::ssize(holder.members))
      continue;
    if (holder.form != Holder::Form::aggregate || std::cmp_not_equal(type.bytes, memory->bytes) ||
        !memory->changed_chunks.empty()) {
      throw InputError(fmt::format("the variable {} holds device pointers, and is not one plain "
                                   "struct that stays unchanged",
                                   name),
                       "put them in such a struct, or pass them as arguments");
    }
    holders.push_back(std::move(holder));
  }
}

void Replica::drop_unused(Snapshot& saved) const {
  std::erase_if(saved.launch.pointers,
                [&](const Pointer& each) { return place_of(each).first == nullptr; });
  std::vector<Memory> used;
  for (const Memory& memory : saved.memories) {
    const auto leads_here = [&](const Pointer& each) {
      return &saved.memories[memory_of(saved, each)] == &memory;
    };
    if (variables_.contains(memory.variable) ||
        std::ranges::any_of(saved.launch.pointers, leads_here))
      used.push_back(memory);
  }
  saved.memories = std::move(used);
}

void Replica::clear_old_results() {
  const auto keeps_its_start = [](const FoundBuffer& each) {
    return each.is_overwritten && !each.place.is_poisoned;
  };
  if (std::ranges::none_of(layout.buffers, keeps_its_start)) return;
  const Replayed traced = trace(snapshot, true);
  if (!traced.failure.empty()) throw Unavailable("the launch failed again: " + traced.failure);
  for (const Memory& cleared : traced.cleared) {
    *std::ranges::find(snapshot.memories, cleared.file, &Memory::file) = cleared;
    for (FoundBuffer& each : layout.buffers) {
      if (each.place.memory.file == cleared.file) each.place.memory = cleared;
    }
  }
}

Replayed Replica::trace(const Snapshot& saved, bool clears_old_results) {
  Replay replay = traced_;
  replay.clears_old_results = clears_old_results;
  const std::vector<Placement> named = std::exchange(replay.placements, {});
  for (const Memory& memory : saved.memories) {
    Placement& added =
        replay.placements.emplace_back(Placement{memory, memory.begin, memory.bytes});
    for (const Placement& each : named) {
      if (each.memory.variable == memory.variable) added.symbol = each.symbol;
    }
  }
  const std::string symbol = replay.launch.symbol;
  replay.launch = saved.launch;
  replay.launch.symbol = symbol;
  for (const Pointer& pointer : saved.launch.pointers)
    replay.targets.push_back(memory_of(saved, pointer));
  return replayer_.run(replay);
}

// The end of one allocation may be the start of the next, and then the driver names the next.
// It is taken as an end if the kernel does as well with that.
Replayed Replica::trace_finding_ends(Snapshot& saved) {
  const auto strays = [](const Replayed& each) {
    return each.failure.empty() ? each.stray_bytes : UINT64_MAX;
  };
  Replayed best = trace(saved);
  for (std::size_t index = 0; index < saved.launch.pointers.size() && best.failure != "hung";
       ++index) {
    const std::vector<Pointer>& pointers = saved.launch.pointers;
    const Pointer& own = pointers[index];
    const auto before = std::ranges::find(pointers, own.begin, &Pointer::end);
    if (own.address != own.begin || own.map.exists() || before == pointers.end()) continue;
    if (strays(best) == 0 && best.usages[index].touched_bytes != 0 &&
        std::ranges::count(pointers, own.address, &Pointer::address) == 1)
      continue;
    Snapshot other = saved;
    Pointer& as_end = other.launch.pointers[index];
    as_end.begin = before->begin;
    as_end.end = before->end;
    if (memory_of(other, as_end) == other.memories.size()) continue;
    drop_unused(other);
    Replayed traced = trace(other);
    if (!traced.failure.empty() || strays(traced) > strays(best)) continue;
    saved = std::move(other);
    best = std::move(traced);
  }
  return best;
}

const Element& Replica::as_output(const Element& element) {
  const auto [entry, is_new] = output_elements_.try_emplace(element.type, element);
  if (is_new) entry->second = checkable(element, source_, variation);
  return entry->second;
}

Layout Replica::layout_from(const Snapshot& saved, const Replayed& traced, bool joins_all) {
  std::vector<Element> elements;
  elements.reserve(saved.launch.pointers.size());
  for (const Pointer& pointer : saved.launch.pointers) {
    const bool is_written = traced.usages[elements.size()].written_bytes != 0;
    const Element element =
        pointer.map.exists() ? element_of(pointer.map) : place_of(pointer).second->element;
    elements.push_back(is_written && !element.is_builtin ? as_output(element) : element);
  }
  Layout found = find_buffers(saved, traced.usages, elements, joins_all);
  for (const Memory& memory : saved.memories) {
    if (memory.variable.empty()) continue;
    const Element& element = variables_.at(memory.variable);
    found.buffers.push_back({.place = {.memory = memory,
                                       .address = memory.begin,
                                       .bytes = memory.bytes,
                                       .is_output = !memory.changed_chunks.empty(),
                                       .scalar = element.scalar},
                             .element = element,
                             .room = memory.bytes});
  }
  return found;
}

Replayed Replica::run(const BuiltKernel& code, const KernelLaunch& launch, const Layout& places) {
  Replay replay{code.binary.image,     launch, {}, places.targets, snapshot.gpu_uuid,
                2 + (50 * expected_s_)};
  replay.launch.symbol = code.kernel.symbol;
  for (const FoundBuffer& buffer : places.buffers) replay.placements.push_back(buffer.place);
  name_symbols(replay.placements, code);
  return replayer_.run(replay);
}

Replica::Attempt Replica::attempt(const Variation& tried, const BuiltKernel& code) {
  Attempt made{tried, code};
  made.has_same_shared = code.kernel.shared_bytes == snapshot.static_shared_bytes;
  const KernelPtx ptx = ptx_of(code);
  traced_ = {.launch = {code.kernel.symbol},
             .gpu_uuid = snapshot.gpu_uuid,
             .timeout_s = 20 + (1000 * expected_s_),
             .is_traced = true};
  const Binary binary = source_.compile(ptx.traced(code.kernel.registers, traced_.sites), tried);
  if (!binary.ok) throw Unavailable("the kernel's accesses cannot be traced: " + binary.log);
  traced_.image = binary.image;
  for (const Memory& memory : snapshot.memories) traced_.placements.push_back({memory});
  name_symbols(traced_.placements, code);
  made.traced = trace_finding_ends(snapshot);
  if (!made.traced.failure.empty() || made.traced.passes_a_cut) return made;

  const auto passes = [&](bool joins_all) {
    made.layout = layout_from(snapshot, made.traced, joins_all);
    made.result = run(code, snapshot.launch, made.layout);
    if (is_close(made.result, made.layout) || !made.result.failure.empty() ||
        !ptx.has_opcode("atom."))
      return is_close(made.result, made.layout);
    // Threads that take their places from a counter take them in another order each time.
    for (std::size_t index = 0; index < made.layout.buffers.size(); ++index) {
      FoundBuffer& each = made.layout.buffers[index];
      if (made.result.differences[index].error > rounding_error(each.place.scalar))
        each.place.unordered_bytes = each.element.bytes;
    }
    made.result = run(code, snapshot.launch, made.layout);
    return is_close(made.result, made.layout);
  };
  if (!passes(false) && made.layout.buffers.size() > snapshot.memories.size()) passes(true);
  return made;
}

void Replica::refuse(const Attempt& failed) const {
  for (const Pointer& pointer : snapshot.launch.pointers) {
    const auto [holder, member] = place_of(pointer);
    if (!member->element.is_address) continue;
    throw InputError(
        fmt::format("{}{} is a buffer with pointers inside it, which cannot be captured",
                    holder->name, member->path),
        flat_hint);
  }
  const std::string& failure = failed.traced.failure;
  if (failed.traced.passes_a_cut ||
      (!failure.empty() && std::ranges::any_of(snapshot.memories, &Memory::is_cut))) {
    throw InputError("the kernel reaches more data than the limit lets a capture save",
                     "raise it with --limit, or run the program on a smaller problem");
  }
  if (!failure.empty() && failure != "hung") {
    throw InputError(
        fmt::format(
            "the kernel fails ({}) once its buffers are moved: it may follow pointers inside "
            "a buffer, which cannot be captured",
            failure),
        fmt::format("{}; or, if the source is not built as the program was, give its -D options",
                    flat_hint));
  }
  if (failure.empty() && !failed.has_output()) {
    throw InputError("this launch writes nothing, so its variants could not be checked",
                     "--skip N takes a later launch");
  }
  const std::string outcome = failure.empty() ? failed.result.failure : failure;
  throw InputError(
      fmt::format("compiled from the source, {} {}", source_.kernel(),
                  outcome.empty() ? "does not give the program's results" : "failed: " + outcome),
      "give the -D and --options that the program was built with; a kernel that has a race, or "
      "that "
      "works together with other kernels or the host, cannot be captured");
}

void Replica::choose_variation() {
  std::optional<Attempt> best;
  std::optional<Attempt> first;
  std::set<std::string> seen;
  Replay best_traced;
  for (const Variation& each : guesses(variation, source_, snapshot)) {
    const BuiltKernel code = best ? source_.build(each) : built;
    if (!code.binary.ok || !seen.insert(code.kernel.identity).second) continue;
    Attempt made = attempt(each, code);
    if (!first) first = made;
    // Where the order of atomics varies, a smaller error may be luck.
    auto handicapped = made.faults();
    std::get<double>(handicapped) *= 4;
    if (best && handicapped >= best->faults()) continue;
    best = std::move(made);
    best_traced = traced_;
    if (best->faults() == decltype(best->faults()){} || best->traced.passes_a_cut) break;
  }
  if (std::get<0>(best->faults())) refuse(*first);
  traced_ = std::move(best_traced);
  variation = best->variation;
  built = best->code;
  layout = best->layout;
  note_differences(best->result, layout);
  if (!std::ranges::all_of(best->result.differences, &Difference::is_identical)) {
    for (int again = 0; again < 3; ++again) reproduces(built, snapshot.launch);
    notes.emplace_back(
        "the results are not the program's bit for bit, but differ only as rounding does");
  }
  if (!best->has_same_shared) {
    notes.push_back(
        fmt::format("the program's kernel has {} bytes of static shared memory, and the "
                    "source's has {}: was it built with other -D options?",
                    snapshot.static_shared_bytes, built.kernel.shared_bytes));
  }
  if (best->traced.unexplained_bytes != 0) {
    notes.push_back(
        fmt::format("{} near the buffers changed during the launch, but not by this code: "
                    "by another stream, unless the program was built with other -D options",
                    count_of(static_cast<std::int64_t>(best->traced.unexplained_bytes), "byte")));
  }
}

bool Replica::reproduces(const BuiltKernel& other, const KernelLaunch& launch) {
  const Replayed replayed = run(other, launch, layout);
  if (!is_close(replayed, layout)) return false;
  note_differences(replayed, layout);
  return true;
}

std::optional<Layout> Replica::layout_of(Snapshot other) {
  drop_unused(other);
  if (!std::ranges::equal(other.launch.pointers, snapshot.launch.pointers, &Pointer::has_place_of))
    return std::nullopt;
  const Replayed traced = trace_finding_ends(other);
  if (!traced.failure.empty() || traced.passes_a_cut) return std::nullopt;
  Layout found = layout_from(other, traced, false);
  if (found.targets != layout.targets || found.buffers.size() != layout.buffers.size())
    return std::nullopt;
  return found;
}

}  // namespace tuner::capture
