#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "tuner/backend/compiler.hpp"

namespace tuner {

// The errors in the log of NVRTC or nvcc, in the form `file:line:col: error: …`, without warnings
// or chatter. Those of the assembler get their places from `ptx`, which was compiled in `folder`.
std::string errors_in(std::string_view log, std::string_view ptx,
                      const std::filesystem::path& folder);

// Whether some of `errors` would have had a place with -lineinfo.
bool lacks_line_info(std::string_view errors);

// Whether the first is a static_assert, which any compiler would find false.
bool is_assertion(std::string_view errors);

// Of a program that both refuse. Either may stop at code that only the other can compile.
std::string truer_log(const std::string& of_nvrtc, const std::string& of_nvcc);

// Whether the first error only says that NVRTC takes no host code.
bool asks_too_much_of_nvrtc(std::string_view errors);

std::string no_body_error(const std::string& symbol);

// ptxas accepts a frame that no launch could have. Empty if there is none.
std::string local_memory_error(std::string_view log);

// What `ptxas -v` says of each kernel, by symbol.
using KernelResources = std::map<std::string, CompiledKernel, std::less<>>;
KernelResources resources_in(std::string_view log);

}  // namespace tuner
