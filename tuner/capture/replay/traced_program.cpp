#include "tuner/capture/replay/traced_program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include <ranges>
#include "tuner/capture/replay/ptx_access.hpp"
#include "tuner/support/text.hpp"

namespace tuner::capture {
namespace {

// It looks before each update, since most accesses are to bytes that are marked already.
constexpr std::string_view note_code = R"(
{{
  .reg .b64 %tuner_at, %tuner_end, %tuner_a, %tuner_b;
  .reg .b32 %tuner_bytes, %tuner_mask, %tuner_marks, %tuner_c;
  .reg .pred %tuner_p;
  {range}
  setp.eq.u32 %tuner_p, %tuner_bytes, 0; @%tuner_p bra tuner_noted;
  ld.global.nc.u64 %tuner_a, [tuner_trace]; sub.u64 %tuner_at, %tuner_at, %tuner_a;
  ld.global.nc.u64 %tuner_a, [tuner_trace+8];
  setp.ge.u64 %tuner_p, %tuner_at, %tuner_a; @%tuner_p bra tuner_noted;
  cvt.u64.u32 %tuner_end, %tuner_bytes; add.u64 %tuner_end, %tuner_end, %tuner_at;
  min.u64 %tuner_end, %tuner_end, %tuner_a;
  ld.global.nc.u64 %tuner_a, [tuner_trace+24];
  ld.global.u64 %tuner_b, [%tuner_a+{least}]; not.b64 %tuner_b, %tuner_b;
  setp.lt.u64 %tuner_p, %tuner_at, %tuner_b; not.b64 %tuner_b, %tuner_at;
  @%tuner_p red.global.max.u64 [%tuner_a+{least}], %tuner_b;
  ld.global.u64 %tuner_b, [%tuner_a+{greatest}]; setp.gt.u64 %tuner_p, %tuner_end, %tuner_b;
  @%tuner_p red.global.max.u64 [%tuner_a+{greatest}], %tuner_end;
tuner_note:
  .pragma "nounroll";
  sub.u64 %tuner_a, %tuner_end, %tuner_at; min.u64 %tuner_a, %tuner_a, 16;
  cvt.u32.u64 %tuner_c, %tuner_a; shl.b32 %tuner_mask, 1, %tuner_c; sub.u32 %tuner_mask, %tuner_mask, 1;
  cvt.u32.u64 %tuner_c, %tuner_at; and.b32 %tuner_c, %tuner_c, 15;
  shl.b32 %tuner_mask, %tuner_mask, %tuner_c; and.b32 %tuner_mask, %tuner_mask, 0xffff;
  mul.lo.u32 %tuner_mask, %tuner_mask, {halves};
  shr.u64 %tuner_at, %tuner_at, 4;
  ld.global.nc.u64 %tuner_a, [tuner_trace+16]; mad.lo.u64 %tuner_a, %tuner_at, 4, %tuner_a;
  ld.global.u32 %tuner_marks, [%tuner_a];
  shr.u32 %tuner_c, %tuner_marks, 16; or.b32 %tuner_marks, %tuner_marks, %tuner_c;
  not.b32 %tuner_marks, %tuner_marks; and.b32 %tuner_mask, %tuner_mask, %tuner_marks;
  setp.ne.u32 %tuner_p, %tuner_mask, 0; @%tuner_p red.global.or.b32 [%tuner_a], %tuner_mask;
  mad.lo.u64 %tuner_at, %tuner_at, 16, 16;
  setp.lt.u64 %tuner_p, %tuner_at, %tuner_end; @%tuner_p bra tuner_note;
tuner_noted:
}}
)";

// Of a variable's declaration, or empty.
std::string_view variable_in(const ptx::Item& item) {
  if (!item.declaration) return {};
  const std::vector<std::string_view> words = item.declaration->words();
  const auto is_space = [](std::string_view word) { return word == ".global" || word == ".const"; };
  const auto is_name = [](std::string_view word) {
    return !word.starts_with('.') && std::isdigit(static_cast<unsigned char>(word[0])) == 0;
  };
  const auto name = std::find_if(std::ranges::find_if(words, is_space), words.end(), is_name);
  return name == words.end() ? std::string_view() : *name;
}

}  // namespace

KernelPtx::KernelPtx(std::string_view text, std::string symbol)
    : symbol_(std::move(symbol)), items_(ptx::parse(text)) {
  add_words({symbol_});
  std::erase_if(items_, [this](const ptx::Item& item) {
    return item.function.is_kernel && !mentions(item.function.name);
  });
}

void KernelPtx::add_words(const std::vector<std::string_view>& words) {
  for (const std::string_view word : words) {
    if (!words_.emplace(word).second || word.starts_with('%')) continue;
    for (const ptx::Item& item : items_) {
      if (item.declaration && item.declaration->text.find(word) != std::string::npos &&
          variable_in(item) == word)
        add_words(item.declaration->words());
      if (item.function.name != word) continue;
      for (const ptx::Statement& statement : item.function.body) add_words(statement.words());
    }
  }
}

bool KernelPtx::has_opcode(std::string_view start) const {
  const auto next = words_.lower_bound(start);
  return next != words_.end() && next->starts_with(start);
}

std::vector<std::string> KernelPtx::variables() const {
  std::vector<std::string> names;
  for (const ptx::Item& item : items_) {
    const std::string_view name = variable_in(item);
    if (name.empty() || !mentions(name)) continue;
    const std::string& text = item.declaration->text;
    const ptx::Statement initializer{{}, text.substr(std::min(text.find('='), text.size()))};
    const auto is_number = [](std::string_view word) {
      return std::isdigit(static_cast<unsigned char>(word[0])) != 0;
    };
    if (std::ranges::all_of(initializer.words(), is_number)) names.emplace_back(name);
  }
  return names;
}

std::int64_t KernelPtx::widest_access() const {
  std::int64_t widest = 0;
  for (const std::string& word : words_) {
    if (word.starts_with("ld.global") || word.starts_with("st.global"))
      widest = std::max(widest, access_bytes(word));
  }
  return has_opcode("cp.async") || has_opcode("wmma.") ? 16 : widest;
}

std::string KernelPtx::code() const {
  std::string text;
  for (const ptx::Item& item : items_) {
    if (!mentions(item.function.name)) continue;
    for (const ptx::Statement& statement : item.function.body) text += statement.text;
    text += item.function.header;
  }
  // The symbols of what is local to a file, and of instances, are not part of the code.
  for (const std::string& word : std::views::reverse(words_)) {
    if (word.starts_with("_Z")) text = replace_all(std::move(text), word, "_Z");
  }
  return text;
}

Program KernelPtx::traced(std::int64_t registers, std::size_t& sites) const {
  AccessReader reader;
  for (const ptx::Item& item : items_) reader.note_variable(variable_in(item));
  std::string text = fmt::format(".visible .global .align 8 .b8 {}[{}];\n", TraceWords::symbol,
                                 sizeof(TraceWords));
  sites = 0;
  for (const auto& [declaration, function] : items_) {
    if (declaration) {
      text += declaration->text + "\n";
      continue;
    }
    text += function.header;
    // With as many registers, the same block can be launched.
    if (function.is_kernel && function.header.find(".maxnreg") == std::string::npos)
      text += fmt::format("\n.maxnreg {}\n",
                          std::clamp<std::int64_t>((registers + 7) / 8 * 8, 32, 255));
    text += "{\n";
    for (const ptx::Statement& statement : function.body) {
      if (const std::optional<Access> access = reader.read(statement)) {
        text += fmt::format(
            note_code, fmt::arg("range", access->range_code), fmt::arg("least", 16 * sites),
            fmt::arg("greatest", (16 * sites) + 8),
            fmt::arg("halves", (access->reads ? 1 : 0) + (access->writes ? 0x10000 : 0)));
        ++sites;
        if (statement.opcode().find(".aligned") != std::string_view::npos)
          text += "bar.warp.sync -1;\n";
      }
      text += statement.text + "\n";
    }
    text += "}\n";
  }
  return {.source = ptx::as_cuda_source(text), .needs_no_runtime_api = true};
}

}  // namespace tuner::capture
