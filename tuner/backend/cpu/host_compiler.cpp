#include "tuner/backend/cpu/host_compiler.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "tuner/backend/cpu/compile/diagnostics.hpp"
#include "tuner/backend/cpu/compile/kernel_facts.hpp"
#include "tuner/backend/cpu/compile/options.hpp"
#include "tuner/backend/cpu/compile/rewrite.hpp"
#include "tuner/backend/cpu/compile/sources.hpp"
#include "tuner/backend/cpu/compile/stand_ins.hpp"
#include "tuner/backend/cpu/compile/toolchain.hpp"
#include "tuner/backend/cuda/without_host_code.hpp"
#include "tuner/support/error.hpp"
#include "tuner/support/files.hpp"
#include "tuner/support/hash.hpp"
#include "tuner/support/text.hpp"

namespace tuner::cpu {
namespace {

namespace fs = std::filesystem;

// A new folder, removed with its contents. Its failures are the machine's.
class WorkFolder {
 public:
  explicit WorkFolder(const fs::path& parent) {
    std::error_code ignored;
    create_directories(parent, ignored);
    std::string name = absolute(parent / "cpu-XXXXXX", ignored);
    if (mkdtemp(name.data()) == nullptr) cannot_write(parent);
    path_ = name;
  }
  ~WorkFolder() {
    std::error_code ignored;
    remove_all(path_, ignored);
  }
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;

  [[nodiscard]] const fs::path& path() const { return path_; }

  void write(const fs::path& name, std::string_view bytes) const {
    const fs::path path = path_ / name;
    std::error_code ignored;
    create_directories(path.parent_path(), ignored);
    std::ofstream file(path, std::ios::binary);
    if (!(file << bytes << std::flush)) cannot_write(path);
  }

  [[nodiscard]] std::string read(const fs::path& name) const {
    constexpr std::size_t most_bytes = std::size_t{1} << 30;
    try {
      return read_file(path_ / name, most_bytes);
    } catch (const InputError& error) {
      throw CompileFailure(
          fmt::format("error: the host compiler left no usable output: {}\n", error.message()));
    }
  }

 private:
  [[noreturn]] static void cannot_write(const fs::path& path) {
    throw Unavailable(fmt::format("cannot write to {}: {}", path.string(), std::strerror(errno)),
                      "make room there, or set TMPDIR to another folder");
  }

  fs::path path_;
};

// The steps from a Program to its Binary. Each throws CompileFailure.
class Compilation {
 public:
  Compilation(const Toolchain& toolchain, const fs::path& parent, const Program& program)
      : toolchain_(toolchain),
        program_(program),
        options_(translate_options(program.options, toolchain.is_clang())),
        folder_(parent) {}

  Binary run() {
    for (const SourceFile& file : host_sources(program_, options_.directives)) {
      folder_.write(file.name, file.text);
    }
    ElfFile object = compile();
    lay_out_shared_memory(object);
    return describe(object, link(object));
  }

 private:
  ElfFile compile() {
    if (may_need_rewriting(users_text(program_, options_.directives))) {
      compile_rewritten();
    } else {
      run_compiler({"-c", main_file, "-o", "program.o"});
    }
    return ElfFile(folder_.read("program.o"));
  }

  void compile_rewritten() {
    run_compiler({"-E", "-DTUNER_CPU_PREPROCESSING", main_file, "-o", "program.ii"});
    folder_.write("program.ii", rewrite(folder_.read("program.ii")));
    try {
      run_compiler({"-c", "program.ii", "-o", "program.o"});
    } catch (const CompileFailure&) {
      // Preprocessing moves columns, so the errors of the original are the better ones.
      run_compiler({"-fsyntax-only", main_file});
      throw;
    }
  }

  ElfFile link(const ElfFile& object) {
    folder_.write("program.o", object.bytes());
    Arguments arguments = {"-shared", "-nostdlib",  "-Wl,-z,defs,--gc-sections,--build-id=none",
                           "-o",      "program.so", "program.o"};
    if (needs_cpp_runtime(object)) arguments.emplace_back("-lstdc++");
    arguments.insert(arguments.end(), {"-lm", "-lc", "-lgcc"});
    check(toolchain_.run(arguments, folder_.path()));
    return ElfFile(folder_.read("program.so"));
  }

  [[nodiscard]] Binary describe(const ElfFile& object, const ElfFile& library) const {
    Image image{.library = library.bytes()};
    for (std::size_t i = 0; i < program_.kernels.size(); ++i) {
      image.kernels.push_back(kernel_facts(object, library, kernel_symbol(i)));
    }
    Binary binary{
        .ok = true, .image = encode(image), .types = probed_types(object, program_.types.size())};
    const std::string digest = Hasher().add(binary.image).hex();
    for (const KernelFacts& kernel : image.kernels) {
      binary.kernels.push_back({.symbol = kernel.symbol,
                                .identity = Hasher().add(digest).add(kernel.symbol).hex(),
                                .shared_bytes = kernel.static_shared_bytes(),
                                .max_threads = kernel.max_threads});
    }
    for (std::size_t i = 0; i < program_.variables.size(); ++i) {
      binary.variables.push_back(variable_symbol(i));
    }
    return binary;
  }

  void run_compiler(const Arguments& task) const {
    Arguments arguments = options_.flags;
    arguments.insert(arguments.end(), task.begin(), task.end());
    check(toolchain_.run(arguments, folder_.path()));
  }

  static void check(const ProgramOutcome& outcome) {
    if (outcome.ok) return;
    if (outcome.signal != 0) {
      throw CompileFailure(fmt::format("error: the host compiler was ended by signal {} ({})\n",
                                       outcome.signal, strsignal(outcome.signal)));
    }
    for (const char* trouble : {"No space left on device", "Disk quota exceeded"}) {
      if (contains(outcome.output, trouble)) {
        throw Unavailable(fmt::format("the host compiler cannot write its files: {}", trouble),
                          "make room, or set TMPDIR to another folder");
      }
    }
    throw CompileFailure(tidy_log(outcome.output));
  }

  const Toolchain& toolchain_;
  const Program& program_;
  HostOptions options_;
  WorkFolder folder_;
};

// nvcc includes these in every file. They take long to read, and few kernels count on that.
constexpr std::string_view headers_of_nvcc =
    "#include <math.h>\n#include <stdlib.h>\n#include <string.h>\n#include <limits.h>\n"
    "#include <sys/types.h>\n#include <algorithm>\n#include <limits>\n#include "
    "<type_traits>\n#include <utility>\n";

class HostCompiler final : public Compiler {
 public:
  explicit HostCompiler(const fs::path& folder) : folder_(folder) {
    const fs::path includes = fs::path(include_folder).filename();
    for (const SourceFile& file : include_files()) folder_.write(includes / file.name, file.text);
  }

  // The branches for a recent GPU come first. If they need what is not emulated, the portable ones.
  Binary compile(const Program& program) override {
    Binary binary = with_or_without_host_code(program);
    if (binary.ok || !may_be_about_host_code(binary.log)) return binary;
    Program portable = program;
    const auto names_gpu = [](const std::string& flag) {
      return flag.starts_with("--gpu-architecture");
    };
    if (std::erase_if(portable.options, names_gpu) == 0) return binary;
    Binary older = with_or_without_host_code(portable);
    return older.ok ? older : binary;
  }

 private:
  Binary with_or_without_host_code(const Program& program) {
    Binary binary = attempt(program);
    if (binary.ok || !program.holds_users_source || !may_be_about_host_code(binary.log))
      return binary;
    Program device_code = program;
    if (!program.has_host_code) remove_host_code(device_code);
    device_code.source.insert(0, headers_of_nvcc);
    Binary without_host = attempt(device_code);
    return without_host.ok ? without_host : binary;
  }

  Binary attempt(const Program& program) {
    try {
      return Compilation(toolchain_, folder_.path(), program).run();
    } catch (const CompileFailure& failure) {
      return {.log = failure.what()};
    }
  }

  Toolchain toolchain_;
  WorkFolder folder_;
};

}  // namespace
}  // namespace tuner::cpu

namespace tuner {

std::string host_compiler_version() { return cpu::Toolchain().version(); }

std::unique_ptr<Compiler> make_host_compiler(const std::filesystem::path& folder) {
  return std::make_unique<cpu::HostCompiler>(folder);
}

}  // namespace tuner
