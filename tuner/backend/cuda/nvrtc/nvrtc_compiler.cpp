#include "tuner/backend/cuda/nvrtc/nvrtc_compiler.hpp"

#include <fmt/core.h>
#include <nvrtc.h>

#include <algorithm>

#include "tuner/backend/cuda/nvcc/nvcc.hpp"
#include "tuner/backend/cuda/nvcc/nvcc_compiler.hpp"
#include "tuner/backend/cuda/nvrtc/cubin.hpp"
#include "tuner/backend/cuda/nvrtc/nvrtc_log.hpp"
#include "tuner/backend/cuda/nvrtc/standard_headers.hpp"
#include "tuner/backend/cuda/nvrtc/toolkit.hpp"
#include "tuner/backend/cuda/without_host_code.hpp"
#include "tuner/backend/elf_file.hpp"
#include "tuner/language/directives/nvcc_flags.hpp"
#include "tuner/language/source/host_code.hpp"
#include "tuner/support/error.hpp"
#include "tuner/support/hash.hpp"
#include "tuner/support/shared_library.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace fs = std::filesystem;
namespace {

// NVRTC tells a type's name only as part of a kernel's. Each kernel costs a millisecond, so one
// takes all the types, with a separator that no type's name contains.
constexpr std::string_view probe_declarations =
    "struct tuner_next; template <class...> __global__ void tuner_probe() {}\n";

std::vector<std::string> probed_types(const char* symbol) {
  const std::string name = demangle(symbol);
  std::string_view rest = name;
  rest.remove_prefix(rest.find('<') + 1);
  constexpr std::string_view separator = ", tuner_next";
  std::vector<std::string> types;
  for (auto end = rest.find(separator); end != std::string::npos; end = rest.find(separator)) {
    types.emplace_back(rest.substr(0, end));
    rest.remove_prefix(end + separator.size() + 2);
  }
  return types;
}

// The demangler refuses symbols longer than about a thousand characters, so long lists are split.
std::vector<std::string> probe_expressions(const std::vector<std::string>& types) {
  constexpr std::size_t types_per_probe = 6;
  std::vector<std::string> expressions;
  for (std::size_t first = 0; first < types.size(); first += types_per_probe) {
    std::vector<std::string> arguments;
    for (std::size_t at = first; at < std::min(first + types_per_probe, types.size()); ++at) {
      arguments.push_back(types[at] + ", tuner_next");
    }
    expressions.push_back("tuner_probe<" + join(arguments, ", ") + ">");
  }
  return expressions;
}

std::vector<const char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers;
  pointers.reserve(strings.size());
  for (const std::string& string : strings) pointers.push_back(string.c_str());
  return pointers;
}

SharedLibrary load(const Toolkit& toolkit) {
  std::string reason;
  // NVRTC asks the loader for this by name, and the loader may not know the folder.
  if (!toolkit.builtins.empty()) SharedLibrary::open(toolkit.builtins, reason);
  if (const auto library = SharedLibrary::open(toolkit.library, reason)) return *library;
  throw Unavailable("cannot load NVRTC: " + reason);
}

#define TUNER_NVRTC(function) library_.require<decltype(::function)>(#function)

class NvrtcCompiler : public Compiler {
 public:
  explicit NvrtcCompiler(fs::path folder) : folder_(std::move(folder)) {
    int major = 0;
    int minor = 0;
    TUNER_NVRTC(nvrtcVersion)(&major, &minor);
    version_ = major * 100 + minor;
  }

  Binary compile(const Program& program) override {
    Binary binary = compile_with_either(program);
    if (!lacks_line_info(binary.log)) return binary;
    Program with_lines = program;
    with_lines.options.emplace_back("-lineinfo");
    return {.log = compile_with_either(with_lines).log};
  }

 private:
  Binary compile_with_either(const Program& program) {
    if (program.is_host_library || std::ranges::count(program.options, nvcc_flag) != 0) {
      return compile_with_nvcc(program, folder_ / "nvcc");
    }
    Binary binary;
    if (!program.has_host_code) {
      binary = compile_with_nvrtc(program);
      if (!program.holds_users_source || !may_be_for_nvcc(binary) || is_assertion(binary.log))
        return binary;
    }
    Program device_code = program;
    if ((program.has_host_code || may_be_about_host_code(binary.log)) &&
        (remove_host_code(device_code) || program.has_host_code)) {
      Binary without_host = compile_with_nvrtc(device_code);
      if (!may_be_for_nvcc(without_host)) return without_host;
      if (program.has_host_code) binary = std::move(without_host);
    }
    return retry_with_nvcc(program, std::move(binary));
  }

  // A failure has PTX if it is the assembler's, which the two compilers share. An older NVRTC gets
  // that far with a launch from a kernel, which only nvcc links.
  static bool may_be_for_nvcc(const Binary& binary) {
    return !binary.ok && (binary.ptx.empty() || binary.log.find("__cudaCDP") != std::string::npos);
  }

  [[nodiscard]] Binary retry_with_nvcc(const Program& program, Binary failed) const {
    const bool needs_it = program.has_host_code || asks_too_much_of_nvrtc(failed.log);
    if (!has_nvcc()) {
      if (needs_it)
        failed.log +=
            "\n  note: there is no nvcc to compile what NVRTC cannot; CUDACXX can name one";
      return failed;
    }
    try {
      Binary binary = compile_with_nvcc(program, folder_ / "nvcc");
      if (!binary.ok && binary.ptx.empty()) binary.log = truer_log(failed.log, binary.log);
      return binary;
    } catch (const Unavailable& error) {
      if (needs_it) throw;
      failed.log += "\n  note: nvcc could not be tried: " + error.message();
      return failed;
    }
  }

  Binary compile_with_nvrtc(const Program& program) {
    const Handle handle = create(program);
    const std::vector<std::string> probes = probe_expressions(program.types);
    const auto add_name = TUNER_NVRTC(nvrtcAddNameExpression);
    for (const std::string& name : program.kernels) check(add_name(handle.get(), name.c_str()));
    for (const std::string& name : program.variables)
      check(add_name(handle.get(), ("&" + name).c_str()));
    for (const std::string& name : probes) check(add_name(handle.get(), name.c_str()));

    const std::vector<std::string> options = options_for(program);
    const nvrtcResult result =
        TUNER_NVRTC(nvrtcCompileProgram)(handle.get(), options.size(), pointers_to(options).data());
    const std::string log =
        text(handle, TUNER_NVRTC(nvrtcGetProgramLogSize), TUNER_NVRTC(nvrtcGetProgramLog));
    if (result == NVRTC_ERROR_OUT_OF_MEMORY || result == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE) {
      check(result, log);
    }
    if (result == NVRTC_SUCCESS) return collect(handle, program, probes, log);
    const std::string ptx = ptx_of_failure(handle);
    return {.log = errors_in(log, ptx, fs::current_path()), .ptx = ptx};
  }

  struct Destroy {
    decltype(&nvrtcDestroyProgram) destroy;
    void operator()(nvrtcProgram program) const { destroy(&program); }
  };
  using Handle = std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, Destroy>;
  using GetSize = nvrtcResult (*)(nvrtcProgram, std::size_t*);
  using GetBytes = nvrtcResult (*)(nvrtcProgram, char*);

  void check(nvrtcResult result, std::string_view log = {}) const {
    if (result == NVRTC_SUCCESS) return;
    throw Unavailable(
        fmt::format("NVRTC failed: {} {}", TUNER_NVRTC(nvrtcGetErrorString)(result), log));
  }

  [[nodiscard]] Handle create(const Program& program) const {
    std::vector<const char*> names;
    std::vector<const char*> texts;
    for (const auto* headers : {&program.headers, &standard_headers()}) {
      for (const SourceFile& header : *headers) {
        names.push_back(header.name.c_str());
        texts.push_back(header.text.c_str());
      }
    }
    // A newline of its own, in case the source ends in a comment.
    const std::string source = program.source + "\n" + std::string(probe_declarations);
    nvrtcProgram created = nullptr;
    check(TUNER_NVRTC(nvrtcCreateProgram)(&created, source.c_str(), "tuner", names.size(),
                                          texts.data(), names.data()));
    return {created, Destroy{TUNER_NVRTC(nvrtcDestroyProgram)}};
  }

  [[nodiscard]] std::vector<std::string> options_for(const Program& program) {
    // Functions with no execution space, such as constexpr helpers, are device functions here.
    std::vector<std::string> options = {"-w", "-default-device", "--ptxas-options=-v"};
    for (const fs::path& folder : toolkit_.include_folders)
      options.push_back("-I" + folder.string());
    const auto has_wide_integers = [](const std::string& text) {
      return text.find("int128") != std::string::npos;
    };
    if (has_wide_integers(program.source) ||
        std::ranges::any_of(program.headers, has_wide_integers, &SourceFile::text))
      options.emplace_back("--device-int128");
    // With its cache on, NVRTC starts the driver, and ptxas has nothing to report on a hit.
    if (version_ >= 1209) options.emplace_back("--no-cache");
    if (version_ >= 1204 && program.needs_no_runtime_api) options.emplace_back("--minimal");
    if (version_ >= 1208 && may_precompile(program)) {
      options.insert(options.end(), {"--pch", "--pch-dir=" + folder_.string()});
    }
    constexpr std::string_view for_ptxas = "--ptxas-options=";
    for (const std::string& flag : program.options) {
      // nvcc takes a list there, and NVRTC does not.
      if (flag.starts_with(for_ptxas)) {
        const std::string list = replace_all(flag.substr(for_ptxas.size()), " ", ",");
        for (const std::string_view each : split(list, ',')) {
          if (each.starts_with('-') || !options.back().starts_with(for_ptxas)) {
            options.push_back(fmt::format("{}{}", for_ptxas, each));
          } else {
            options.back().append("=").append(each);
          }
        }
      } else if (use_of_flag(flag) == FlagUse::device) {
        options.push_back(flag);
      }
    }
    return options;
  }

  // A precompiled header takes hundreds of megabytes and fits one set of options: make only one.
  bool may_precompile(const Program& program) {
    if (program.preamble_bytes == 0) return false;
    const std::string key = Hasher()
                                .add(program.source.substr(0, program.preamble_bytes))
                                .add(join(program.options, " "))
                                .hex();
    constexpr std::uintmax_t room_to_spare = std::uintmax_t{16} << 30;
    std::error_code failure;
    if (precompiled_.empty() && fs::space(folder_, failure).available > room_to_spare && !failure) {
      precompiled_ = key;
    }
    return key == precompiled_;
  }

  [[nodiscard]] std::string bytes(const Handle& handle, GetSize get_size, GetBytes get) const {
    std::size_t size = 0;
    check(get_size(handle.get(), &size));
    std::string result(size, '\0');
    if (size != 0) check(get(handle.get(), result.data()));
    return result;
  }

  [[nodiscard]] std::string text(const Handle& handle, GetSize get_size, GetBytes get) const {
    std::string result = bytes(handle, get_size, get);
    if (result.ends_with('\0')) result.pop_back();
    return result;
  }

  [[nodiscard]] std::string ptx_of_failure(const Handle& handle) const try {
    return text(handle, TUNER_NVRTC(nvrtcGetPTXSize), TUNER_NVRTC(nvrtcGetPTX));
  } catch (const Unavailable&) {
    return {};
  }

  [[nodiscard]] const char* symbol(const Handle& handle, const std::string& expression) const {
    const char* lowered = nullptr;
    check(TUNER_NVRTC(nvrtcGetLoweredName)(handle.get(), expression.c_str(), &lowered));
    return lowered;
  }

  [[nodiscard]] Binary collect(const Handle& handle, const Program& program,
                               const std::vector<std::string>& probes,
                               const std::string& log) const {
    Binary binary{.ok = true};
    binary.image = bytes(handle, TUNER_NVRTC(nvrtcGetCUBINSize), TUNER_NVRTC(nvrtcGetCUBIN));
    if (binary.image.empty())
      return {.log = "error: with these options NVRTC makes no machine code"};
    if (program.wants_ptx) {
      binary.ptx = text(handle, TUNER_NVRTC(nvrtcGetPTXSize), TUNER_NVRTC(nvrtcGetPTX));
    }
    if (std::string error = local_memory_error(log); !error.empty())
      return {.log = std::move(error)};
    KernelResources kernels = resources_in(log);
    inspect_cubin(binary.image, kernels);
    for (const std::string& expression : program.kernels) {
      const auto found = kernels.find(std::string_view(symbol(handle, expression)));
      if (found == kernels.end()) {
        return {.log = no_body_error(symbol(handle, expression))};
      }
      binary.kernels.push_back(found->second);
    }
    for (const std::string& name : program.variables) {
      binary.variables.emplace_back(symbol(handle, "&" + name));
    }
    for (const std::string& expression : probes) {
      for (std::string& type : probed_types(symbol(handle, expression))) {
        binary.types.push_back(std::move(type));
      }
    }
    if (binary.types.size() != program.types.size()) {
      return {.log = "error: the types of the kernel's parameters have names too long to read"};
    }
    return binary;
  }

  Toolkit toolkit_ = find_toolkit();
  SharedLibrary library_ = load(toolkit_);
  fs::path folder_;
  int version_ = 0;
  std::string precompiled_;
};

}  // namespace

std::unique_ptr<Compiler> make_nvrtc_compiler(const fs::path& folder) {
  return std::make_unique<NvrtcCompiler>(folder);
}

}  // namespace tuner
