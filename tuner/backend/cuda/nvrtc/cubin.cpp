#include "tuner/backend/cuda/nvrtc/cubin.hpp"

#include <elf.h>

#include <array>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "tuner/support/hash.hpp"

namespace tuner {
namespace {

template <class Record>
Record record_at(std::string_view bytes, std::size_t offset) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(Record)) {
    throw std::runtime_error("NVRTC made a cubin that cannot be read");
  }
  Record record;
  std::memcpy(&record, bytes.data() + offset, sizeof(record));
  return record;
}

std::string_view string_at(std::string_view table, std::size_t offset) {
  const std::string_view rest = table.substr(offset);
  return rest.substr(0, rest.find('\0'));
}

struct Section {
  Elf64_Shdr header;
  std::string_view name;
  std::string_view bytes;
};

std::vector<Section> sections_of(std::string_view image) {
  const auto file = record_at<Elf64_Ehdr>(image, 0);
  std::vector<Section> sections;
  for (std::size_t index = 0; index < file.e_shnum; ++index) {
    const auto header = record_at<Elf64_Shdr>(image, file.e_shoff + index * file.e_shentsize);
    const bool stored = header.sh_type != SHT_NOBITS;
    sections.push_back({header, {}, stored ? image.substr(header.sh_offset, header.sh_size) : ""});
  }
  for (Section& section : sections) {
    section.name = string_at(sections.at(file.e_shstrndx).bytes, section.header.sh_name);
  }
  return sections;
}

// By where each symbol is, since names and indices differ between programs with the same code.
void add_relocations(Hasher& hasher, const Section& relocations,
                     const std::vector<Section>& sections) {
  const Section& symbols = sections.at(relocations.header.sh_link);
  const bool has_addend = relocations.header.sh_type == SHT_RELA;
  const std::size_t stride = has_addend ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
  for (std::size_t at = 0; at < relocations.bytes.size(); at += stride) {
    const auto entry = record_at<Elf64_Rel>(relocations.bytes, at);
    const auto symbol =
        record_at<Elf64_Sym>(symbols.bytes, ELF64_R_SYM(entry.r_info) * sizeof(Elf64_Sym));
    hasher.add(entry.r_offset).add(ELF64_R_TYPE(entry.r_info)).add(symbol.st_value);
    if (has_addend) hasher.add(record_at<Elf64_Rela>(relocations.bytes, at).r_addend);
    const bool defined = symbol.st_shndx != SHN_UNDEF && symbol.st_shndx < sections.size();
    hasher.add(defined ? sections[symbol.st_shndx].name
                       : string_at(sections.at(symbols.header.sh_link).bytes, symbol.st_name));
  }
}

// A kernel's .nv.info is a list of (format, attribute, 16-bit value or length[, payload]).
void add_attributes(Hasher& hasher, std::string_view bytes, CompiledKernel& kernel) {
  constexpr char format_with_payload = 0x04;
  constexpr char max_threads = 0x05;
  constexpr char parameter_bank = 0x0a;  // These two hold indices of symbols.
  constexpr char externs = 0x0f;
  while (bytes.size() >= 4) {
    const std::size_t payload =
        bytes[0] == format_with_payload ? record_at<Elf64_Half>(bytes, 2) : 0;
    const std::string_view record = bytes.substr(0, 4 + payload);
    if (record[1] == max_threads && payload == 12) {
      const auto extent = record_at<std::array<Elf64_Word, 3>>(record, 4);
      kernel.max_threads = std::int64_t{extent[0]} * extent[1] * extent[2];
    }
    if (record[1] != parameter_bank && record[1] != externs) hasher.add(record);
    bytes.remove_prefix(record.size());
  }
}

}  // namespace

void inspect_cubin(std::string_view image, KernelResources& kernels) {
  const std::vector<Section> sections = sections_of(image);
  Hasher shared;  // Variables and tables, which any kernel might use.
  std::map<std::string_view, Hasher> own;
  for (const Section& section : sections) {
    const std::size_t last_dot = section.name.rfind('.');
    const auto owner = kernels.find(section.name.substr(last_dot + 1));
    // A kernel's sections point at its code; that tells `.nv.global.init` from a kernel `init`.
    const bool owned = owner != kernels.end() && section.header.sh_info != 0 &&
                       section.name.substr(0, last_dot) != ".nv";
    Hasher& hasher = owned ? own[owner->first] : shared;
    const bool relocates = section.header.sh_type == SHT_RELA || section.header.sh_type == SHT_REL;
    if (owned && section.name.starts_with(".nv.info.")) {
      add_attributes(hasher, section.bytes, owner->second);
    } else if (relocates &&
               (sections.at(section.header.sh_info).header.sh_flags & SHF_ALLOC) != 0) {
      add_relocations(hasher, section, sections);
    } else if ((section.header.sh_flags & SHF_ALLOC) != 0 && section.header.sh_size != 0) {
      hasher.add(owned ? section.name.substr(0, last_dot) : section.name);
      hasher.add(section.header.sh_size).add(section.bytes);
    }
  }
  for (auto& [symbol, kernel] : kernels) {
    kernel.identity = own[symbol].add(kernel.registers).add(shared.hex()).hex();
  }
}

}  // namespace tuner
