#include "tuner/backend/elf_file.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>

#include "tuner/support/error.hpp"

namespace tuner {
namespace {

[[noreturn]] void reject() {
  throw Unavailable("the compiler did not write the 64-bit ELF file that was asked of it",
                    "for the cpu device, check the compiler and the flags in CXX");
}

}  // namespace

ElfFile::ElfFile(std::string bytes) : bytes_(std::move(bytes)) {
  const auto file = record_at<Elf64_Ehdr>(bytes_, 0);
  if (!bytes_.starts_with(ELFMAG) || file.e_ident[EI_CLASS] != ELFCLASS64) reject();
  sections_offset_ = file.e_shoff;
  for (std::size_t index = 0; index < file.e_shnum; ++index)
    sections_.push_back(
        {{}, record_at<Elf64_Shdr>(bytes_, file.e_shoff + index * file.e_shentsize)});
  for (Section& section : sections_) {
    section.name = string_at(file.e_shstrndx, section.header.sh_name);
    if (section.header.sh_type != SHT_SYMTAB) continue;
    symbols_offset_ = section.header.sh_offset;
    for (std::size_t at = 0; at < section.header.sh_size; at += sizeof(Elf64_Sym)) {
      const auto entry = record_at<Elf64_Sym>(contents(section), at);
      symbols_.push_back({string_at(section.header.sh_link, entry.st_name), entry});
    }
  }
}

std::string_view ElfFile::slice(std::string_view bytes, std::size_t offset, std::size_t count) {
  if (offset > bytes.size() || count > bytes.size() - offset) reject();
  return bytes.substr(offset, count);
}

std::string ElfFile::string_at(std::size_t section, std::size_t offset) const {
  const std::string_view rest = contents(sections_.at(section)).substr(offset);
  return std::string(rest.substr(0, rest.find('\0')));
}

const ElfFile::Symbol& ElfFile::symbol(std::string_view name) const {
  const auto found = std::ranges::find(symbols_, name, &Symbol::name);
  if (found == symbols_.end()) reject();
  return *found;
}

std::string_view ElfFile::contents(const Section& section) const {
  if (section.header.sh_type == SHT_NOBITS) return {};
  return slice(bytes_, section.header.sh_offset, section.header.sh_size);
}

std::vector<Elf64_Rela> ElfFile::relocations(const Section& section) const {
  const std::size_t stride =
      section.header.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
  std::vector<Elf64_Rela> entries(section.header.sh_size / stride);
  for (std::size_t index = 0; index < entries.size(); ++index)
    slice(contents(section), index * stride, stride)
        .copy(reinterpret_cast<char*>(&entries[index]), stride);
  return entries;
}

std::string_view ElfFile::contents(const Symbol& symbol) const {
  const std::string_view section = contents(sections_.at(symbol.entry.st_shndx));
  return section.empty() ? section : slice(section, symbol.entry.st_value, symbol.entry.st_size);
}

std::set<std::size_t> ElfFile::sections_used_by(const Symbol& root) const {
  std::map<std::size_t, const Section*> relocating;
  for (const Section& section : sections_) {
    if (section.relocates()) relocating[section.header.sh_info] = &section;
  }
  std::set<std::size_t> used;
  std::vector<std::size_t> pending = {root.entry.st_shndx};
  while (!pending.empty()) {
    const std::size_t section = pending.back();
    pending.pop_back();
    const auto found = relocating.find(section);
    if (section == SHN_UNDEF || !used.insert(section).second || found == relocating.end()) continue;
    for (const Elf64_Rela& entry : relocations(*found->second))
      pending.push_back(symbols_.at(ELF64_R_SYM(entry.r_info)).entry.st_shndx);
  }
  return used;
}

void ElfFile::redefine(std::size_t symbol_index, const Elf64_Sym& entry) {
  symbols_.at(symbol_index).entry = entry;
  store(symbols_offset_, symbol_index, entry);
}

void ElfFile::reshape(std::size_t section, std::size_t least_bytes, std::size_t least_alignment) {
  Elf64_Shdr& header = sections_.at(section).header;
  header.sh_size = std::max<Elf64_Xword>(header.sh_size, least_bytes);
  header.sh_addralign = std::max<Elf64_Xword>(header.sh_addralign, least_alignment);
  if (header.sh_type != SHT_NOBITS) {
    header.sh_offset = bytes_.size();
    bytes_.append(header.sh_size, '\0');
  }
  store(sections_offset_, section, header);
}

std::string demangle(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : symbol;
}

}  // namespace tuner
