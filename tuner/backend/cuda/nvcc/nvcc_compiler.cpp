#include "tuner/backend/cuda/nvcc/nvcc_compiler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <memory>

#include "tuner/backend/cuda/nvcc/nvcc.hpp"
#include "tuner/backend/cuda/nvcc/nvcc_input.hpp"
#include "tuner/backend/cuda/nvrtc/cubin.hpp"
#include "tuner/backend/elf_file.hpp"
#include "tuner/support/files.hpp"
#include "tuner/support/run_program.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// PTX without the pointers that nvcc_input() added, and the symbols that they held.
struct ProbedPtx {
  std::string text;
  std::vector<std::string> symbols;
};

// Each is a line like `.global .align 8 .u64 POINTER = generic(SYMBOL);`.
ProbedPtx take_pointers(std::string_view ptx, std::size_t count) {
  ProbedPtx probed{.symbols = std::vector<std::string>(count)};
  const bool must_stay = ptx.find(".debug_info") != std::string_view::npos;  // It refers to them.
  for (const std::string_view line : split_lines(ptx)) {
    if (must_stay || line.find("tuner_nvcc_") == std::string_view::npos)
      probed.text.append(line).append("\n");
    const std::size_t name = line.find(NvccInput::pointer_prefix);
    const std::size_t equals = line.find(" = ");
    if (name == std::string_view::npos || equals == std::string_view::npos) continue;
    std::string_view symbol = line.substr(equals + 3);
    symbol.remove_prefix(symbol.find('(') + 1);
    const auto index = std::strtoul(&line[name + NvccInput::pointer_prefix.size()], nullptr, 10);
    probed.symbols.at(index) = symbol.substr(0, symbol.find_first_of(");"));
  }
  if (std::ranges::any_of(probed.symbols, &std::string::empty)) {
    throw NvccRefusal("error: with these options, nvcc's PTX does not name the kernels");
  }
  return probed;
}

// The T of `tuner_nvcc_type<T>`.
std::string type_behind(const std::string& symbol) {
  const std::string name = demangle(symbol);
  if (name == symbol) {
    throw NvccRefusal("error: the types of the kernel's parameters have names too long to read");
  }
  const std::size_t start = name.find('<') + 1;
  return std::string(trim(std::string_view(name).substr(start, name.rfind('>') - start)));
}

std::string linker_complaint(std::string_view log) {
  log.remove_prefix(std::min(log.find("undefined reference to"), log.find("cannot find -l")));
  return std::string(log.substr(0, log.find('\n')));
}

// nvcc makes PTX, and then, once the pointers are out of that, machine code.
class NvccRun {
 public:
  NvccRun(const Program& program, const std::filesystem::path& folder)
      : program_(program), folder_(std::filesystem::absolute(folder)), input_(nvcc_input(program)) {
    if (folder_.native().find_first_of("\"$`\\\n") != std::string::npos) {
      throw Unavailable(fmt::format("nvcc would hand the path '{}' to a shell", folder_.string()),
                        "set TMPDIR to a folder with a plainer name");
    }
    std::error_code ignored;
    remove_all(folder_, ignored);
    create_directories(folder_, ignored);
  }

  Binary run() try {
    for (const SourceFile& file : input_.files) write(file.name, file.text);
    if (program_.is_host_library) return link_library();
    const bool links = make_ptx();
    const std::size_t count =
        program_.kernels.size() + program_.variables.size() + program_.types.size();
    const ProbedPtx ptx = take_pointers(read("probed.ptx"), count);
    write("program.ptx", ptx.text);
    ptx_ = ptx.text;
    const std::string log =
        nvcc({"--cubin", "--ptxas-options=-v", "program.ptx", "-o", "program.cubin"});
    if (const std::string error = local_memory_error(log); !error.empty()) throw NvccRefusal(error);
    KernelResources kernels = resources_in(log);

    if (links) nvcc({"--device-link", "--cubin", "program.cubin", "-o", "linked.cubin"});

    Binary binary{.ok = true, .image = read(links ? "linked.cubin" : "program.cubin")};
    if (program_.wants_ptx) binary.ptx = ptx.text;
    inspect_cubin(binary.image, kernels);
    for (const std::string& symbol : ptx.symbols) {
      if (binary.kernels.size() < program_.kernels.size()) {
        if (!kernels.contains(symbol)) {
          throw NvccRefusal(no_body_error(symbol));
        }
        binary.kernels.emplace_back(kernels.at(symbol)).is_from_nvcc = true;
      } else if (binary.variables.size() < program_.variables.size()) {
        binary.variables.push_back(symbol);
      } else {
        binary.types.push_back(type_behind(symbol));
      }
    }
    return binary;
  } catch (const NvccRefusal& refusal) {
    return {.log = refusal.what(), .ptx = ptx_};
  }

 private:
  // Returns whether the code must be linked: a launch from a kernel calls a library of CUDA's.
  bool make_ptx() {
    const auto compile = [&] { nvcc({"--ptx", NvccInput::main_file, "-o", "probed.ptx"}); };
    try {
      compile();
      return false;
    } catch (const NvccRefusal& refusal) {
      if (std::string_view(refusal.what()).find("separate compilation") == std::string_view::npos)
        throw;
    }
    input_.flags.emplace_back("-rdc=true");
    compile();
    return true;
  }

  Binary link_library() {
    nvcc({"-O2", "--shared", "-Xcompiler=-fPIC", "-Xlinker=--no-undefined", NvccInput::main_file,
          "-o", "program.so"});
    return {.ok = true, .image = read("program.so")};
  }

  void write(const std::string& name, std::string_view text) const {
    std::ofstream file(folder_ / name, std::ios::binary);
    if (!(file << text << std::flush)) lack_room();
  }

  [[nodiscard]] std::string read(const std::string& name) const {
    constexpr std::size_t most_bytes = std::size_t{1} << 30;
    if (!exists(folder_ / name)) throw NvccRefusal("error: with these options nvcc makes no code");
    return read_file(folder_ / name, most_bytes);
  }

  [[noreturn]] void lack_room() const {
    throw Unavailable(fmt::format("cannot write nvcc's files in {}", folder_.string()),
                      "make room there, or set TMPDIR to another folder");
  }

  // Returns what it printed.
  std::string nvcc(std::initializer_list<std::string> task) {
    std::vector<std::string> command = {nvcc_};
    command.insert(command.end(), input_.flags.begin(), input_.flags.end());
    command.insert(command.end(), task);
    ProgramOutcome outcome = run_program(std::move(command), folder_);
    if (outcome.ok) return std::move(outcome.output);
    const auto says = [&](const char* words) {
      return outcome.output.find(words) != std::string::npos;
    };
    if (says("No space left on device") || says("Disk quota exceeded")) lack_room();
    if (says("preprocess host compiler properties") || says("unsupported GNU version")) {
      throw Unavailable("nvcc has no host compiler that it can use: " +
                            std::string(trim(outcome.output.substr(0, 400))),
                        "install a g++ that this nvcc supports, and name it in NVCC_CCBIN");
    }
    if (says("undefined reference to") || says("cannot find -l"))
      throw NvccRefusal("error: " + linker_complaint(outcome.output));
    // nvcc also has the assembler look over the PTX that it is asked for.
    if (ptx_.empty() && says("ptxas") && exists(folder_ / "probed.ptx")) ptx_ = read("probed.ptx");
    const std::string log =
        errors_in(replace_all(outcome.output, ": fatal error: ", ": error: "), ptx_, folder_);
    throw NvccRefusal(log.empty() ? "error: the compiler, nvcc, ended without a word" : log);
  }

  const Program& program_;
  std::string nvcc_ = find_nvcc();
  std::filesystem::path folder_;
  NvccInput input_;
  std::string ptx_;
};

}  // namespace

Binary compile_with_nvcc(const Program& program, const std::filesystem::path& folder) {
  try {
    return NvccRun(program, folder).run();
  } catch (const NvccRefusal& refusal) {
    return {.log = refusal.what()};
  } catch (const Unavailable& error) {
    // A tuning can do without its baseline.
    if (!program.is_host_library) throw;
    return {.log = "error: host functions need nvcc: " + error.message()};
  }
}

}  // namespace tuner
