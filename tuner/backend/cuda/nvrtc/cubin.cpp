#include "tuner/backend/cuda/nvrtc/cubin.hpp"

#include <array>

#include "tuner/backend/elf_file.hpp"
#include "tuner/support/hash.hpp"

namespace tuner {
namespace {

// By where each symbol is, since names and indices differ between programs with the same code.
void add_relocations(Hasher& hasher, const ElfFile& file, const ElfFile::Section& section) {
  for (const Elf64_Rela& entry : file.relocations(section)) {
    const ElfFile::Symbol& symbol = file.symbols().at(ELF64_R_SYM(entry.r_info));
    hasher.add(entry.r_offset).add(ELF64_R_TYPE(entry.r_info)).add(symbol.entry.st_value);
    if (section.header.sh_type == SHT_RELA) hasher.add(entry.r_addend);
    const bool in_section = symbol.is_defined() && symbol.entry.st_shndx < file.sections().size();
    hasher.add(in_section ? file.sections()[symbol.entry.st_shndx].name : symbol.name);
  }
}

// A kernel's .nv.info is a list of (format, attribute, 16-bit value or length[, payload]).
void add_attributes(Hasher& hasher, std::string_view bytes, CompiledKernel& kernel) {
  constexpr char format_with_payload = 0x04;
  constexpr char max_threads = 0x05;
  constexpr char parameter_bank = 0x0a;  // These two hold indices of symbols.
  constexpr char externs = 0x0f;
  constexpr char cluster_dims = 0x3d;
  constexpr char barriers = 0x4c;
  while (bytes.size() >= 4) {
    const std::size_t payload =
        bytes[0] == format_with_payload ? ElfFile::record_at<Elf64_Half>(bytes, 2) : 0;
    const std::string_view record = bytes.substr(0, 4 + payload);
    if (payload == 12) {
      const auto [x, y, z] = ElfFile::record_at<std::array<Elf64_Word, 3>>(record, 4);
      if (record[1] == max_threads) kernel.max_threads = std::int64_t{x} * y * z;
      if (record[1] == cluster_dims && x != 0) kernel.cluster = {x, y, z};
    }
    if (record[1] == barriers) kernel.barriers = ElfFile::record_at<Elf64_Half>(record, 2);
    if (record[1] != parameter_bank && record[1] != externs) hasher.add(record);
    bytes.remove_prefix(record.size());
  }
}

}  // namespace

void inspect_cubin(std::string_view image, KernelResources& kernels) {
  const ElfFile file{std::string(image)};
  Hasher shared;  // Variables and tables, which any kernel might use.
  std::map<std::string_view, Hasher> own;
  for (const ElfFile::Section& section : file.sections()) {
    const std::string_view name = section.name;
    const std::size_t last_dot = name.rfind('.');
    const auto owner = kernels.find(name.substr(last_dot + 1));
    // A kernel's sections point at its code; that tells `.nv.global.init` from a kernel `init`.
    const bool owned =
        owner != kernels.end() && section.header.sh_info != 0 && name.substr(0, last_dot) != ".nv";
    Hasher& hasher = owned ? own[owner->first] : shared;
    // Older assemblers keep the count of barriers in the flags of the code, not as an attribute.
    if (const auto count = section.header.sh_flags >> 20 & 0x1f; owned && count != 0)
      owner->second.barriers = count;
    if (owned && name.starts_with(".nv.info.")) {
      add_attributes(hasher, file.contents(section), owner->second);
    } else if (section.relocates() && file.sections().at(section.header.sh_info).is_loaded()) {
      add_relocations(hasher, file, section);
    } else if (section.is_loaded() && section.header.sh_size != 0) {
      hasher.add(owned ? name.substr(0, last_dot) : name);
      hasher.add(section.header.sh_size).add(file.contents(section));
    }
  }
  for (auto& [symbol, kernel] : kernels) {
    kernel.identity = own[symbol].add(kernel.registers).add(shared.hex()).hex();
  }
}

}  // namespace tuner
