#include "tuner/language/source/header_names.hpp"

#include <algorithm>
#include <array>

#include "tuner/support/text.hpp"

namespace tuner {

Tokens header_name(Tokens tokens) {
  const Token& first = token_at(tokens, 0);
  if (first.kind == Token::Kind::string && first.text.starts_with('"')) return tokens.first(1);
  if (!first.is("<")) return {};
  const auto close = std::ranges::find(tokens, ">", &Token::text);
  return close == tokens.end() ? Tokens{} : tokens.first(close - tokens.begin() + 1);
}

std::string expanded_call(Tokens definition, Tokens call) {
  const auto items_of = [](Tokens brackets) {
    std::vector<std::string> items(1);
    for (const Token& token : brackets.first(find_closing(brackets, 0)).subspan(1)) {
      if (token.is(",")) items.emplace_back();
      if (!token.is(",")) items.back() += token.text;
    }
    return items;
  };
  if (!token_at(definition, 0).is("(") || find_closing(definition, 0) == definition.size())
    return {};
  const std::vector<std::string> parameters = items_of(definition);
  const std::vector<std::string> arguments = items_of(call);
  if (parameters.size() != arguments.size()) return {};
  std::string name;
  for (const Token& token : definition.subspan(find_closing(definition, 0) + 1)) {
    const auto found = std::ranges::find(parameters, token.text);
    if (!token.is("##"))
      name += found != parameters.end() ? std::string_view(arguments[found - parameters.begin()])
                                        : token.text;
  }
  if (name.starts_with('#')) name = '"' + name.substr(1) + '"';
  return name;
}

const std::vector<std::string_view>& standard_header_names() {
  static const std::vector<std::string_view> names = split(
      "assert.h complex.h ctype.h errno.h fenv.h float.h inttypes.h iso646.h limits.h locale.h "
      "math.h setjmp.h signal.h stdalign.h stdarg.h stdatomic.h stdbool.h stddef.h stdint.h "
      "stdio.h stdlib.h string.h tgmath.h time.h uchar.h wchar.h wctype.h "
      "cassert cctype cerrno cfenv cfloat cinttypes climits clocale cmath csetjmp csignal cstdarg "
      "cstddef cstdint cstdio cstdlib cstring ctime cuchar cwchar cwctype "
      "algorithm any array atomic barrier bit bitset charconv chrono codecvt compare complex "
      "concepts condition_variable coroutine deque exception execution filesystem format "
      "forward_list fstream functional future initializer_list iomanip ios iosfwd iostream istream "
      "iterator latch limits list locale map memory memory_resource mutex new numbers numeric "
      "optional ostream queue random ranges ratio regex scoped_allocator semaphore set "
      "shared_mutex source_location span sstream stack stdexcept stop_token streambuf string "
      "string_view syncstream system_error thread tuple type_traits typeindex typeinfo "
      "unordered_map unordered_set utility valarray variant vector version "
      "fcntl.h getopt.h memory.h omp.h pthread.h sys/stat.h sys/time.h sys/types.h unistd.h",
      ' ');
  return names;
}

bool is_standard_header(std::string_view header) {
  return std::ranges::count(standard_header_names(), header) != 0;
}

bool is_cudas(std::string_view header) {
  constexpr std::array starts = {"cuda",
                                 "cub/",
                                 "thrust/",
                                 "cccl/",
                                 "crt/",
                                 "nv",
                                 "cooperative_groups",
                                 "mma.h",
                                 "cuComplex.h",
                                 "curand",
                                 "cublas",
                                 "cufft",
                                 "builtin_types.h",
                                 "channel_descriptor.h",
                                 "common_functions.h",
                                 "device_",
                                 "driver_",
                                 "host_config.h",
                                 "host_defines.h",
                                 "library_types.h",
                                 "math_constants.h",
                                 "math_functions.h",
                                 "sm_",
                                 "surface_",
                                 "texture_",
                                 "vector_functions.h",
                                 "vector_types.h"};
  return std::ranges::any_of(starts, [&](const char* start) { return header.starts_with(start); });
}

// A folder such as a conda environment's holds other libraries beside the toolkit's headers.
bool is_compilers(const FileStore& store, const std::filesystem::path& folder,
                  const std::filesystem::path& header) {
  if (is_cudas(header.string()) && store.is_toolkit(folder)) return true;
  return (!header.has_parent_path() || *header.begin() == "sys") && store.has(folder / "stdio.h");
}

}  // namespace tuner
