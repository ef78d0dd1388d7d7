#include "tuner/backend/cpu/compile/elf_file.hpp"

#include <algorithm>
#include <map>

#include "tuner/support/error.hpp"

namespace tuner::cpu {
namespace {

[[noreturn]] void reject() {
  throw Unavailable("the host compiler did not write the 64-bit ELF file that was asked of it",
                    "check the compiler and the flags in CXX");
}

}  // namespace

ElfFile::ElfFile(std::string bytes) : bytes_(std::move(bytes)) {
  const Elf64_Ehdr header = table<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr))[0];
  if (!bytes_.starts_with(ELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64) reject();
  sections_offset_ = header.e_shoff;
  sections_ = table<Elf64_Shdr>(sections_offset_, header.e_shnum * sizeof(Elf64_Shdr));

  const auto symbols = std::ranges::find(sections_, Elf64_Word{SHT_SYMTAB}, &Elf64_Shdr::sh_type);
  if (symbols == sections_.end()) reject();
  symbols_offset_ = symbols->sh_offset;
  const Elf64_Shdr& strings = sections_.at(symbols->sh_link);
  const std::string_view names = slice(strings.sh_offset, strings.sh_size);
  for (const Elf64_Sym& entry : table<Elf64_Sym>(symbols_offset_, symbols->sh_size)) {
    const std::string_view name = names.substr(entry.st_name);
    symbols_.push_back({std::string(name.substr(0, name.find('\0'))), entry});
  }
}

std::string_view ElfFile::slice(std::size_t offset, std::size_t bytes) const {
  if (offset > bytes_.size() || bytes > bytes_.size() - offset) reject();
  return std::string_view(bytes_).substr(offset, bytes);
}

const ElfFile::Symbol& ElfFile::symbol(std::string_view name) const {
  const auto found = std::ranges::find(symbols_, name, &Symbol::name);
  if (found == symbols_.end()) reject();
  return *found;
}

std::string_view ElfFile::contents(const Symbol& symbol) const {
  const Elf64_Shdr& section = sections_.at(symbol.entry.st_shndx);
  if (section.sh_type == SHT_NOBITS) return {};
  return slice(section.sh_offset + symbol.entry.st_value, symbol.entry.st_size);
}

std::set<std::size_t> ElfFile::sections_used_by(const Symbol& root) const {
  std::map<std::size_t, const Elf64_Shdr*> relocations;
  for (const Elf64_Shdr& section : sections_) {
    if (section.sh_type == SHT_RELA) relocations[section.sh_info] = &section;
  }
  std::set<std::size_t> used;
  std::vector<std::size_t> pending = {root.entry.st_shndx};
  while (!pending.empty()) {
    const std::size_t section = pending.back();
    pending.pop_back();
    const auto found = relocations.find(section);
    if (section == SHN_UNDEF || !used.insert(section).second || found == relocations.end())
      continue;
    for (const auto& entry : table<Elf64_Rela>(found->second->sh_offset, found->second->sh_size)) {
      pending.push_back(symbols_.at(ELF64_R_SYM(entry.r_info)).entry.st_shndx);
    }
  }
  return used;
}

void ElfFile::redefine(std::size_t symbol_index, const Elf64_Sym& entry) {
  symbols_.at(symbol_index).entry = entry;
  store(symbols_offset_, symbol_index, entry);
}

void ElfFile::reshape(std::size_t section, std::size_t least_bytes, std::size_t least_alignment) {
  Elf64_Shdr& header = sections_.at(section);
  header.sh_size = std::max<Elf64_Xword>(header.sh_size, least_bytes);
  header.sh_addralign = std::max<Elf64_Xword>(header.sh_addralign, least_alignment);
  if (header.sh_type != SHT_NOBITS) {
    header.sh_offset = bytes_.size();
    bytes_.append(header.sh_size, '\0');
  }
  store(sections_offset_, section, header);
}

}  // namespace tuner::cpu
