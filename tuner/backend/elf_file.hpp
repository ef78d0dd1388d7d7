#pragma once

#include <elf.h>
#include <cstring>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace tuner {

// A cubin, or a 64-bit object file or shared library. Throws Unavailable if it is anything else.
class ElfFile {
 public:
  struct Section {
    std::string name;
    Elf64_Shdr header;

    [[nodiscard]] bool is_loaded() const { return (header.sh_flags & SHF_ALLOC) != 0; }
    [[nodiscard]] bool relocates() const {
      return header.sh_type == SHT_RELA || header.sh_type == SHT_REL;
    }
  };

  struct Symbol {
    std::string name;
    Elf64_Sym entry;

    [[nodiscard]] bool is_defined() const { return entry.st_shndx != SHN_UNDEF; }
    [[nodiscard]] bool is_thread_local() const { return ELF64_ST_TYPE(entry.st_info) == STT_TLS; }
  };

  explicit ElfFile(std::string bytes);

  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }
  [[nodiscard]] const std::vector<Symbol>& symbols() const { return symbols_; }
  [[nodiscard]] const Symbol& symbol(std::string_view name) const;
  // Empty if the file stores none.
  [[nodiscard]] std::string_view contents(const Section& section) const;
  // Of a section that relocates(). Those that have no addend are given one of 0.
  [[nodiscard]] std::vector<Elf64_Rela> relocations(const Section& section) const;

  // The rest are for object files only.
  [[nodiscard]] std::string_view contents(const Symbol& symbol) const;
  // The sections that the code or data of `root` refers to, directly or not.
  [[nodiscard]] std::set<std::size_t> sections_used_by(const Symbol& root) const;
  void redefine(std::size_t symbol_index, const Elf64_Sym& entry);
  // The section's contents are lost.
  void reshape(std::size_t section, std::size_t least_bytes, std::size_t least_alignment);

  template <class Record>
  static Record record_at(std::string_view bytes, std::size_t offset) {
    Record record;
    slice(bytes, offset, sizeof(record)).copy(reinterpret_cast<char*>(&record), sizeof(record));
    return record;
  }

 private:
  static std::string_view slice(std::string_view bytes, std::size_t offset, std::size_t count);
  [[nodiscard]] std::string string_at(std::size_t section, std::size_t offset) const;

  template <class Entry>
  void store(std::size_t table_offset, std::size_t index, const Entry& entry) {
    std::memcpy(&bytes_[table_offset + index * sizeof(Entry)], &entry, sizeof(Entry));
  }

  std::string bytes_;
  std::size_t sections_offset_ = 0;
  std::size_t symbols_offset_ = 0;
  std::vector<Section> sections_;
  std::vector<Symbol> symbols_;
};

// The C++ name, or the symbol itself if it has none.
std::string demangle(const std::string& symbol);

}  // namespace tuner
