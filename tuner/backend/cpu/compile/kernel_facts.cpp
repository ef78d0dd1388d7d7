#include "tuner/backend/cpu/compile/kernel_facts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/backend/cpu/compile/diagnostics.hpp"
#include "tuner/backend/cpu/compile/rewrite.hpp"
#include "tuner/backend/cpu/emulation/abi.cuh"
#include "tuner/backend/cpu/text.hpp"
#include "tuner/backend/shared_memory_error.hpp"

namespace tuner::cpu {
namespace {

using Symbol = ElfFile::Symbol;

constexpr std::string_view dynamic_area_symbol = "tuner_cpu_dynamic_area";
constexpr std::int64_t max_static_shared_bytes = 48 * 1024;
constexpr std::size_t margin_before_shared = 4096;

// Other thread-local symbols are the emulation's, or guards that the compiler made.
bool is_static_shared(const Symbol& symbol) {
  return symbol.is_thread_local() && symbol.entry.st_size > 0 &&
         !symbol.name.starts_with("tuner_cpu_") && !symbol.name.starts_with("_ZGV") &&
         !symbol.name.starts_with("__tls_guard");
}

bool is_dynamic_shared(const Symbol& symbol) {
  return symbol.is_thread_local() && !symbol.is_defined() && symbol.name != "_TLS_MODULE_BASE_";
}

// `variable` is the largest, and is named after its function: "stage(float*)::tile".
void check_static_shared(const KernelFacts& facts, const Symbol* variable) {
  if (facts.static_shared_bytes() <= max_static_shared_bytes) return;
  const std::string name = demangle(variable->name);
  const std::size_t end = name.rfind(")::");
  throw CompileFailure(
      "error: " + too_much_shared_memory(end == std::string::npos ? name : name.substr(0, end + 1),
                                         facts.static_shared_bytes(), max_static_shared_bytes));
}

}  // namespace

void lay_out_shared_memory(ElfFile& object) {
  const Elf64_Sym area = object.symbol(dynamic_area_symbol).entry;
  for (std::size_t i = 0; i < object.symbols().size(); ++i) {
    const Symbol& symbol = object.symbols()[i];
    Elf64_Sym entry = symbol.entry;
    if (is_static_shared(symbol)) {
      // A write just before the first would damage the heap, and another variant take the blame.
      entry.st_value += margin_before_shared;
      object.redefine(i, entry);
      // Kernels count on reading any array as float4, which in practice a GPU allows.
      object.reshape(entry.st_shndx, entry.st_value + entry.st_size + shared_padding, 16);
    } else if (is_dynamic_shared(symbol)) {
      entry.st_shndx = area.st_shndx;
      entry.st_value = area.st_value + tuner_cpu::dynamic_margin;
      entry.st_other = STV_HIDDEN;
      object.redefine(i, entry);
    }
  }
}

KernelFacts kernel_facts(const ElfFile& object, const ElfFile& library, const std::string& symbol) {
  const auto offset_of = [&](std::string_view name) {
    return static_cast<std::int64_t>(library.symbol(name).entry.st_value -
                                     library.symbol(anchor_symbol).entry.st_value);
  };
  const std::set<std::size_t> sections = object.sections_used_by(object.symbol(symbol));
  KernelFacts facts{.symbol = symbol};
  const Symbol* largest_shared = nullptr;
  for (const Symbol& used : object.symbols()) {
    if (!sections.contains(used.entry.st_shndx) || used.entry.st_size == 0) continue;
    if (contains(used.name, error_note)) {
      const std::string_view text = object.contents(used);
      throw CompileFailure(std::string(text.substr(0, text.find('\0'))));
    }
    if (contains(used.name, launch_bound_note)) {
      object.contents(used).copy(reinterpret_cast<char*>(&facts.max_threads),
                                 sizeof facts.max_threads);
    } else if (used.name == dynamic_area_symbol) {
      facts.dynamic_area = offset_of(used.name);
    } else if (is_static_shared(used)) {
      facts.static_shared.push_back(
          {offset_of(used.name), static_cast<std::int64_t>(used.entry.st_size)});
      if (largest_shared == nullptr || used.entry.st_size > largest_shared->entry.st_size)
        largest_shared = &used;
    }
  }
  check_static_shared(facts, largest_shared);
  return facts;
}

std::vector<std::string> probed_types(const ElfFile& object, std::size_t count) {
  constexpr std::string_view prefix = "tuner_cpu_type<";
  std::vector<std::string> types(count);
  for (const Symbol& symbol : object.symbols()) {
    if (!contains(symbol.name, "tuner_cpu_type")) continue;
    const std::string name = demangle(symbol.name);
    if (!name.starts_with(prefix)) continue;
    const std::size_t begin = name.find(',') + 1;
    types.at(leading_number(name.substr(prefix.size())).value()) =
        trim(name.substr(begin, name.rfind('>') - begin));
  }
  return types;
}

bool needs_cpp_runtime(const ElfFile& object) {
  return std::ranges::any_of(object.symbols(), [](const Symbol& symbol) {
    return !symbol.is_defined() &&
           (symbol.name.starts_with("_Z") || symbol.name.starts_with("__cxa_"));
  });
}

}  // namespace tuner::cpu
