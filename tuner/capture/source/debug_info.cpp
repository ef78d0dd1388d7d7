#include "tuner/capture/source/debug_info.hpp"

#include <algorithm>

#include "tuner/backend/elf_file.hpp"
#include "tuner/support/error.hpp"

namespace tuner::capture {
namespace {

class DwarfStream {
 public:
  DwarfStream(const ElfFile& file, std::string_view section) {
    const auto found = std::ranges::find(file.sections(), section, &ElfFile::Section::name);
    if (found != file.sections().end()) bytes_ = file.contents(*found);
  }

  [[nodiscard]] bool at_end() const { return at >= bytes_.size(); }

  std::uint64_t fixed(int width) {
    std::uint64_t number = 0;
    for (int byte = 0; byte < width; ++byte)
      number |= std::uint64_t{ElfFile::record_at<std::uint8_t>(bytes_, at++)} << (8 * byte);
    return number;
  }

  std::uint64_t leb128() {
    std::uint64_t number = 0;
    for (std::uint64_t byte = 0x80, shift = 0; byte >= 0x80; shift += 7) {
      byte = fixed(1);
      number |= (byte & 0x7f) << (shift % 64);
    }
    return number;
  }

  std::string text() {
    std::string read;
    while (const char next = static_cast<char>(fixed(1))) read += next;
    return read;
  }

  // A member's place is a block that adds a number, and other blocks do not matter.
  std::uint64_t block(std::uint64_t length) {
    constexpr std::uint64_t plus_constant = 0x23;
    const std::size_t end = at + length;
    const std::uint64_t number = length != 0 && fixed(1) == plus_constant ? leb128() : 0;
    at = end;
    return number;
  }

  // Those forms that PTX can hold.
  std::uint64_t value(std::uint64_t form) {
    static const std::map<std::uint64_t, int> widths = {{0x01, 8}, {0x05, 2}, {0x06, 4}, {0x07, 8},
                                                        {0x0b, 1}, {0x0c, 1}, {0x10, 8}, {0x13, 4},
                                                        {0x17, 4}, {0x19, 0}};
    static const std::map<std::uint64_t, int> blocks = {{0x0a, 1}, {0x03, 2}, {0x04, 4}};
    if (widths.contains(form)) return fixed(widths.at(form));
    if (blocks.contains(form)) return block(fixed(blocks.at(form)));
    if (form == 0x09 || form == 0x18) return block(leb128());
    if (form == 0x0d || form == 0x0f) return leb128();
    throw Unavailable("the compiler's debugging information has the unknown form " +
                      std::to_string(form));
  }

  std::size_t at = 0;

 private:
  std::string_view bytes_;
};

struct Abbreviation {
  std::uint64_t tag = 0;
  bool has_children = false;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> attributes;  // With their forms.
};

std::map<std::uint64_t, Abbreviation> read_abbreviations(DwarfStream stream) {
  std::map<std::uint64_t, Abbreviation> table;
  while (const std::uint64_t code = stream.at_end() ? 0 : stream.leb128()) {
    Abbreviation& each = table[code] = {stream.leb128(), stream.fixed(1) != 0};
    do {
      each.attributes.push_back(
          {stream.leb128(), stream.leb128()});  // NOLINT(modernize-use-emplace): in this order.
    } while (each.attributes.back().first != 0);
    each.attributes.pop_back();
  }
  return table;
}

DebugEntry read_entry(DwarfStream& stream, const Abbreviation& abbreviation) {
  enum Code : std::uint8_t {
    name = 0x03,
    string_form = 0x08,
    byte_size = 0x0b,
    bit_size = 0x0d,
    upper_bound = 0x2f,
    count = 0x37,
    member_location = 0x38,
    type = 0x49,
  };
  DebugEntry entry{abbreviation.tag};
  for (const auto& [attribute, form] : abbreviation.attributes) {
    if (form == string_form) {
      const std::string text = stream.text();
      if (attribute == name) entry.name = text;
      continue;
    }
    const auto value = static_cast<std::int64_t>(stream.value(form));
    if (attribute == type) entry.type = value;
    if (attribute == byte_size) entry.bytes = value;
    if (attribute == member_location) entry.offset = value;
    if (attribute == count || attribute == upper_bound)
      entry.count = value + (attribute == count ? 0 : 1);
    if (attribute == bit_size) entry.is_bit_field = true;
  }
  return entry;
}

}  // namespace

std::map<std::uint64_t, DebugEntry> read_debug_info(const std::string& cubin) {
  const ElfFile file(cubin);
  const auto abbreviations = read_abbreviations({file, ".debug_abbrev"});
  DwarfStream stream(file, ".debug_info");
  const std::uint64_t end = stream.fixed(4) + 4;
  stream.at += 7;  // The rest of the header of a unit, in versions 2 to 4.
  std::map<std::uint64_t, DebugEntry> entries;
  std::vector<std::uint64_t> parents;
  while (stream.at < end) {
    const std::uint64_t offset = stream.at;
    const std::uint64_t code = stream.leb128();
    if (code == 0) {
      if (!parents.empty()) parents.pop_back();
      continue;
    }
    entries[offset] = read_entry(stream, abbreviations.at(code));
    if (!parents.empty()) entries[parents.back()].children.push_back(offset);
    if (abbreviations.at(code).has_children) parents.push_back(offset);
  }
  return entries;
}

}  // namespace tuner::capture
