#include "tuner/backend/cuda/disturbed_program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <utility>

#include "tuner/backend/cuda/ptx.hpp"
#include "tuner/backend/disturbance.hpp"

namespace tuner {
namespace {

// Gives a thread its rank, and a key that it shares with those that are held back with it.
constexpr std::string_view key_code = R"(
.reg .b32 %tuner_rank, %tuner_key;
{{
  .reg .b32 a, b, c;
  mov.u32 a, %tid.z; mov.u32 b, %ntid.y; mov.u32 c, %tid.y; mad.lo.u32 a, a, b, c;
  mov.u32 b, %ntid.x; mov.u32 c, %tid.x; mad.lo.u32 %tuner_rank, a, b, c;
  mov.u32 a, %ctaid.z; mov.u32 b, %nctaid.y; mov.u32 c, %ctaid.y; mad.lo.u32 a, a, b, c;
  mov.u32 b, %nctaid.x; mov.u32 c, %ctaid.x; mad.lo.u32 a, a, b, c;
  ld.global.nc.u32 b, {rank_mask}; and.b32 b, b, %tuner_rank; mad.lo.u32 a, a, 1024, b;
  ld.global.nc.u32 b, {seed}; add.u32 %tuner_key, a, b;
}}
)";

// Waits for 0 to 3 steps, by a hash of the key and the site. It sleeps meanwhile, which lets the
// warp's other lanes go on without it.
constexpr std::string_view pause_code = R"(
{{
  .reg .b32 wait, start, a;
  .reg .pred done;
  add.u32 wait, %tuner_key, {site}; mul.lo.u32 wait, wait, 0x85ebca6b;
  shr.u32 a, wait, 15; xor.b32 wait, wait, a; mul.lo.u32 wait, wait, 0xc2b2ae35;
  shr.u32 wait, wait, 30; ld.global.nc.u32 a, {flip}; xor.b32 wait, wait, a;
  ld.global.nc.u32 a, {delay_cycles}; mul.lo.u32 wait, wait, a;
  setp.eq.u32 done, wait, 0; @done bra tuner_go;
  mov.u32 start, %clock;
tuner_wait:
  nanosleep.u32 256;
  mov.u32 a, %clock; sub.u32 a, a, start; setp.ge.u32 done, a, wait; @!done bra tuner_wait;
tuner_go:
}}
)";

// The variable's name may be any short word, so the registers' names are not.
constexpr std::string_view fill_code = R"(
{{
  .reg .b32 %tuner_at, %tuner_end, %tuner_step, %tuner_a;
  .reg .pred %tuner_done;
  mov.u32 %tuner_step, %ntid.x; mov.u32 %tuner_a, %ntid.y;
  mul.lo.u32 %tuner_step, %tuner_step, %tuner_a; mov.u32 %tuner_a, %ntid.z;
  mul.lo.u32 %tuner_step, %tuner_step, %tuner_a;
  mov.u32 %tuner_at, {variable}; mov.u32 %tuner_end, {bytes};
  add.u32 %tuner_end, %tuner_end, %tuner_at; add.u32 %tuner_at, %tuner_at, %tuner_rank;
  ld.global.nc.u32 %tuner_a, {shared_byte};
tuner_fill:
  .pragma "nounroll";
  setp.ge.u32 %tuner_done, %tuner_at, %tuner_end; @%tuner_done bra tuner_filled;
  st.shared.u8 [%tuner_at], %tuner_a; add.u32 %tuner_at, %tuner_at, %tuner_step;
  bra tuner_fill;
tuner_filled:
}}
)";

std::string word_at(std::size_t offset) {
  return fmt::format("[{}+{}]", DisturbanceWords::symbol, offset);
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

bool is_barrier(std::string_view opcode) {
  return starts_with_any(opcode, {"bar.", "barrier."}) &&
         opcode.find(".arrive") == std::string_view::npos;
}

// Lanes that were apart are together again after it.
bool joins_lanes(std::string_view opcode) { return opcode.find(".sync") != std::string_view::npos; }

// The whole warp must reach it together, which the original may have had for free.
bool needs_whole_warp(std::string_view opcode) {
  return opcode.find(".aligned") != std::string_view::npos &&
         !starts_with_any(opcode, {"bar.", "barrier."});
}

// As cooperative groups use. It waits for the warp's other lanes, but on an H100 not for one that
// sleeps, unless the warp is joined first.
bool is_unaligned_barrier(std::string_view opcode) {
  return opcode.starts_with("barrier.") && !opcode.starts_with("barrier.cluster") &&
         opcode.find(".aligned") == std::string_view::npos;
}

bool stores_to_shared(std::string_view opcode) {
  return opcode.starts_with("st.") && opcode.find(".shared") != std::string_view::npos;
}

bool involves_other_threads(const ptx::Statement& statement) {
  const std::string_view opcode = statement.opcode();
  return starts_with_any(opcode, {"bar.", "barrier.", "membar.", "fence.", "atom.", "red."}) ||
         opcode.find(".shared") != std::string_view::npos;
}

// A variant may have compiled out the very barrier that it needs.
bool names_a_barrier(const Code& code) {
  return std::ranges::any_of(code.identifiers, [](std::string_view name) {
    return starts_with_any(name, {"__syncthreads", "__syncwarp", "__threadfence"});
  });
}

class PtxDisturber {
 public:
  PtxDisturber(std::string_view text, const Interface& interface)
      : items_(ptx::parse(text)), copies_in_bulk_(text.find("cp.async.bulk") != text.npos) {
    for (const Interface::Kernel& kernel : interface.kernels)
      registers_[kernel.compiled.symbol] = kernel.compiled.registers;
    std::erase_if(items_, [this](const ptx::Item& item) {
      return item.function.is_kernel && !registers_.contains(item.function.name);
    });
  }

  [[nodiscard]] bool has_cooperation() const {
    return std::ranges::any_of(items_, [](const ptx::Item& item) {
      return std::ranges::any_of(item.function.body, involves_other_threads);
    });
  }

  std::string disturbed() {
    std::string variables = fmt::format(".visible .global .align 4 .b8 {}[{}];\n",
                                        DisturbanceWords::symbol, sizeof(DisturbanceWords));
    // A kernel fills the shared variables of the functions that it calls, so it must see them.
    for (ptx::Item& item : items_) {
      if (item.declaration || item.function.is_kernel) continue;
      std::vector<ptx::Statement>& body = item.function.body;
      const auto code = first_code(body);
      for (auto statement = body.cbegin(); statement != code; ++statement) {
        if (!ptx::shared_variable_in(*statement)) continue;
        hoisted_.push_back(*statement);
        variables += statement->text + "\n";
      }
      body.erase(std::remove_if(body.begin(), body.begin() + (code - body.cbegin()),
                                ptx::shared_variable_in),
                 code);
    }
    std::string text;
    for (const ptx::Item& item : items_)
      text += (item.declaration ? item.declaration->text : disturbed(item.function)) + "\n";
    return variables + text;
  }

 private:
  using Body = std::vector<ptx::Statement>;

  static Body::const_iterator first_code(const Body& body) {
    return std::ranges::find_if(body, [](const ptx::Statement& statement) {
      return statement.kind != ptx::Statement::Kind::directive;
    });
  }

  std::string disturbed(const ptx::Function& function) {
    std::string text = function.header;
    // With as many registers, as many blocks fit, which a cooperative launch depends on.
    if (function.is_kernel && text.find(".maxnreg") == std::string::npos) {
      const std::int64_t allotted = (registers_.at(function.name) + 7) / 8 * 8;
      text += fmt::format("\n.maxnreg {}\n", std::clamp<std::int64_t>(allotted, 32, 255));
    }
    text += "{\n";
    const auto code = first_code(function.body);
    for (auto each = function.body.begin(); each != code; ++each) text += each->text + "\n";
    text += fmt::format(key_code, fmt::arg("seed", word_at(offsetof(DisturbanceWords, seed))),
                        fmt::arg("rank_mask", word_at(offsetof(DisturbanceWords, rank_mask))));
    if (function.is_kernel) text += fills(function) + pause();
    bool has_paused = false;  // One pause serves a whole row of stores.
    bool may_be_apart = true;
    for (auto each = code; each != function.body.end(); ++each) {
      const std::string_view opcode = each->opcode();
      if (stores_to_shared(opcode) && !std::exchange(has_paused, true)) {
        text += pause();
        may_be_apart = true;
      }
      if (needs_whole_warp(opcode) && std::exchange(may_be_apart, false))
        text += "bar.warp.sync -1;\n";
      if (is_unaligned_barrier(opcode))
        text += each->text.substr(0, each->text.find(opcode)) + "bar.warp.sync -1;\n";
      text += each->text + "\n";
      if (is_barrier(opcode)) text += pause();
      const bool is_label = each->kind == ptx::Statement::Kind::label;
      if (is_label || joins_lanes(opcode)) has_paused = false;
      if (is_label || is_barrier(opcode) || opcode.starts_with("call")) may_be_apart = true;
    }
    return text + "}";
  }

  std::string pause() {
    return fmt::format(pause_code, fmt::arg("site", ++sites_ * 0x632be5abU),
                       fmt::arg("flip", word_at(offsetof(DisturbanceWords, flip))),
                       fmt::arg("delay_cycles", word_at(offsetof(DisturbanceWords, delay_cycles))));
  }

  [[nodiscard]] std::string fills(const ptx::Function& kernel) const {
    std::set<std::string_view> used;
    add_words(kernel, used);
    std::string text;
    const auto fill = [&](const ptx::Statement& declaration) {
      const auto variable = ptx::shared_variable_in(declaration);
      if (!variable || !used.contains(variable->name)) return;
      text +=
          fmt::format(fill_code, fmt::arg("variable", variable->name),
                      fmt::arg("bytes", variable->bytes ? std::to_string(*variable->bytes)
                                                        : "%dynamic_smem_size"),
                      fmt::arg("shared_byte", word_at(offsetof(DisturbanceWords, shared_byte))));
    };
    std::ranges::for_each(hoisted_, fill);
    for (const ptx::Item& item : items_) {
      if (item.declaration) fill(*item.declaration);
    }
    std::for_each(kernel.body.begin(), first_code(kernel.body), fill);
    if (text.empty()) return text;
    // The copy engine's writes must not be overtaken by these.
    return text + (copies_in_bulk_ ? "fence.proxy.async;\n" : "") + "bar.sync 0;\n";
  }

  // Those of its instructions, and of the functions that it names.
  void add_words(const ptx::Function& function, std::set<std::string_view>& words) const {
    for (const ptx::Statement& statement : function.body) {
      if (statement.kind != ptx::Statement::Kind::instruction) continue;
      for (const std::string_view word : statement.words()) {
        if (word.starts_with('%') || !words.insert(word).second) continue;
        for (const ptx::Item& item : items_) {
          if (item.function.name == word) add_words(item.function, words);
        }
      }
    }
  }

  std::vector<ptx::Item> items_;
  bool copies_in_bulk_;
  std::map<std::string, std::int64_t> registers_;  // Of each kernel that is launched.
  std::vector<ptx::Statement> hoisted_;
  std::uint32_t sites_ = 0;
};

}  // namespace

std::optional<Program> disturbed_program(const Instance& instance, const Variant& variant,
                                         std::string_view arch) {
  PtxDisturber disturber(variant.ptx, variant.interface);
  if (!disturber.has_cooperation() && !names_a_barrier(instance.kt.code)) return std::nullopt;
  Program program{.source = ptx::as_cuda_source(disturber.disturbed()),
                  .needs_no_runtime_api = true};
  // The other options have had their effect on the PTX.
  for (const std::string& option : instance.options()) {
    if (starts_with_any(option, {"--ptxas-options=", "--fmad="})) program.options.push_back(option);
  }
  program.options.push_back(fmt::format("--gpu-architecture={}", arch));
  return program;
}

}  // namespace tuner
