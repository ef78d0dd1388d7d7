#include "tuner/language/source/host_code.hpp"

#include <set>

#include "tuner/language/source/branches.hpp"
#include "tuner/language/source/sources.hpp"

namespace tuner {
namespace {

bool has_prefix_among(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

// Follows the #ifs as NVRTC would, as far as they can be told.
class LiveLines {
 public:
  explicit LiveLines(const Sources& sources) {
    branches_.define("__CUDACC_RTC__");
    for (const Definition& macro : sources.definitions) macros_.insert(macro.name);
    for (const Definition& macro : sources.options.definitions) {
      macros_.insert(macro.name);
      branches_.define(macro.name);
    }
  }

  bool is_live(SourceLine line) {
    static const std::vector<Token> zero = tokenize("0");
    if (line.declares_macro()) macros_.insert(token_at(line.operands, 1).text);
    if (tests_for_unknown_macro(line)) {
      line.keyword = "if";
      line.operands = zero;
    }
    branches_.read(line);
    return !branches_.is_dead() && !line.is_tuner();
  }

 private:
  // As `#ifdef SELF_TEST` does. Compilers have macros of their own, which start with `_`.
  [[nodiscard]] bool tests_for_unknown_macro(const SourceLine& line) const {
    if (line.keyword != "if" && line.keyword != "ifdef") return false;
    std::vector<Token> words(line.operands.begin(), line.operands.end());
    std::erase_if(words, [](const Token& word) { return word.is_any({"defined", "(", ")"}); });
    return words.size() == 1 && words[0].is_identifier() && !macros_.contains(words[0].text) &&
           !has_prefix_among(words[0].text, {"_", "CUDA", "true"}) &&
           words[0].text.find("_IS_") == std::string_view::npos;
  }

  Branches branches_;
  std::set<std::string_view> macros_;
};

// A kernel may launch another, and use streams and events for that.
class DeviceBodies {
 public:
  // Returns whether the token is inside a function for the device.
  bool pass(const Token& token) {
    if (depth_ == 0 && token.is_any({"__global__", "__device__"})) is_ahead_ = true;
    if (token.is("{") && (depth_ != 0 || is_ahead_)) ++depth_;
    if (token.is("}") && depth_ != 0) --depth_;
    if (token.is_any({"{", ";"})) is_ahead_ = false;
    return depth_ != 0;
  }

 private:
  bool is_ahead_ = false;
  int depth_ = 0;
};

std::string words_for_sign(const Token& sign) {
  if (sign.is("<<<")) return "a <<<...>>> launch";
  return std::string(sign.text) + (sign.is("main") ? "()" : "");
}

}  // namespace

bool asks_for_nvcc(std::string_view flag) { return flag == nvcc_flag || flag == "--x=cu"; }

bool needs_nvcc(const Template& kt) {
  return std::ranges::any_of(kt.options, asks_for_nvcc, &Snippet::text);
}

bool is_host_header(std::string_view name) {
  static const std::set<std::string_view> headers = {
      "any",       "atomic",  "bitset",     "cctype",        "cerrno",        "chrono",
      "ctime",     "ctype.h", "curand.h",   "deque",         "dlfcn.h",       "errno.h",
      "exception", "fcntl.h", "filesystem", "fstream",       "future",        "getopt.h",
      "iomanip",   "ios",     "iostream",   "istream",       "iterator",      "list",
      "malloc.h",  "map",     "memory",     "memory.h",      "mpi.h",         "mutex",
      "nccl.h",    "numeric", "nvml.h",     "omp.h",         "optional",      "ostream",
      "pthread.h", "queue",   "random",     "regex",         "set",           "signal.h",
      "sstream",   "stack",   "stdexcept",  "string",        "string_view",   "strings.h",
      "thread",    "time.h",  "unistd.h",   "unordered_map", "unordered_set", "variant",
      "vector"};
  return headers.contains(name) || name.ends_with("intrin.h") || name == "Python.h" ||
         has_prefix_among(name,
                          {"sys/", "bits/", "cublas", "cufft", "cusparse", "cusolver", "cudnn",
                           "cuda_profiler", "nvtx", "nvToolsExt", "cub/device/", "thrust/device_",
                           "thrust/host_", "torch/", "ATen/", "c10/", "pybind11/"});
}

bool is_host_sign(Tokens tokens, std::size_t index) {
  const Token& token = tokens[index];
  const Token& previous = token_at(tokens, index - 1);
  const Token& next = token_at(tokens, index + 1);
  if (token.is("<<<")) return !previous.is("operator");
  if (!token.is_identifier() || previous.is_any({".", "->"})) return false;
  if (token.is("main")) return previous.is("int") && next.is("(");
  if (previous.is("::") && token_at(tokens, index - 2).is("std")) {
    return token.is_any({"vector", "string", "map", "chrono", "cout", "cerr", "runtime_error"});
  }
  if (token.is_any({"fprintf", "fopen", "srand", "exit"})) {
    return next.is("(") && !previous.is("void");
  }
  return has_prefix_among(
      token.text,
      {"cudaMalloc", "cudaFree", "cudaMemcpy", "cudaMemset", "cudaDeviceSync", "cudaDeviceProp",
       "cudaGetLastError", "cudaPeekAtLastError", "cudaGetError", "cudaGetDevice", "cudaSetDevice",
       "cudaEvent", "cudaStream", "cudaLaunch", "cudaFuncSet", "cudaOccupancy"});
}

std::optional<Snippet> find_host_code(const Sources& sources) {
  for (const Snippet& flag : sources.options.flags) {
    if (asks_for_nvcc(flag.text)) return Snippet{"as `-x cu` says", flag.position};
  }
  LiveLines lines(sources);
  DeviceBodies bodies;
  for (const SourceLine& line : sources.lines) {
    if (!lines.is_live(line)) continue;
    const std::string_view header = line.system_header;
    if (!header.empty() && is_host_header(header.substr(1, header.size() - 2))) {
      return Snippet{line.system_header, line.file->position(line.operands.front())};
    }
    // A launch is often hidden in a macro; other host code in one does no harm until it is used.
    for (std::size_t index = 0; index < line.tokens.size(); ++index) {
      const Token& token = line.tokens[index];
      const bool counts =
          line.keyword.empty() ? !bodies.pass(token) : line.keyword == "define" && token.is("<<<");
      if (counts && is_host_sign(line.tokens, index)) {
        return Snippet{words_for_sign(token), line.file->position(token)};
      }
    }
  }
  return std::nullopt;
}

}  // namespace tuner
