#pragma once

#include <elf.h>

#include <cstddef>
#include <cstring>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace tuner::cpu {

// A 64-bit object file or shared library, with its symbol table. Throws Unavailable if it is
// anything else.
class ElfFile {
 public:
  struct Symbol {
    std::string name;
    Elf64_Sym entry;

    [[nodiscard]] bool is_defined() const { return entry.st_shndx != SHN_UNDEF; }
    [[nodiscard]] bool is_thread_local() const { return ELF64_ST_TYPE(entry.st_info) == STT_TLS; }
  };

  explicit ElfFile(std::string bytes);

  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  [[nodiscard]] const std::vector<Symbol>& symbols() const { return symbols_; }
  [[nodiscard]] const Symbol& symbol(std::string_view name) const;

  // The rest are for object files only.
  [[nodiscard]] std::string_view contents(const Symbol& symbol) const;
  // The sections that the code or data of `root` refers to, directly or not.
  [[nodiscard]] std::set<std::size_t> sections_used_by(const Symbol& root) const;
  void redefine(std::size_t symbol_index, const Elf64_Sym& entry);
  // The section's contents are lost.
  void reshape(std::size_t section, std::size_t least_bytes, std::size_t least_alignment);

 private:
  [[nodiscard]] std::string_view slice(std::size_t offset, std::size_t bytes) const;

  template <class Entry>
  [[nodiscard]] std::vector<Entry> table(std::size_t offset, std::size_t bytes) const {
    const std::string_view source = slice(offset, bytes);
    std::vector<Entry> entries(bytes / sizeof(Entry));
    source.copy(reinterpret_cast<char*>(entries.data()), entries.size() * sizeof(Entry));
    return entries;
  }

  template <class Entry>
  void store(std::size_t table_offset, std::size_t index, const Entry& entry) {
    std::memcpy(&bytes_[table_offset + index * sizeof(Entry)], &entry, sizeof(Entry));
  }

  std::string bytes_;
  std::size_t sections_offset_ = 0;
  std::size_t symbols_offset_ = 0;
  std::vector<Elf64_Shdr> sections_;
  std::vector<Symbol> symbols_;
};

}  // namespace tuner::cpu
