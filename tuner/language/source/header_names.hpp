#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "tuner/language/source/file_store.hpp"
#include "tuner/language/syntax/token.hpp"

// Tells the headers that come with a compiler from the user's.
namespace tuner {

// The "x" or <x> at the start of `tokens`; empty if there is none.
Tokens header_name(Tokens tokens);

// What a macro with arguments makes of a call, without spaces; nothing if they do not fit. Both
// lists of tokens start with their bracket.
std::string expanded_call(Tokens definition, Tokens call);

// Those of C and C++, and the few of POSIX that CUDA files often include.
const std::vector<std::string_view>& standard_header_names();
bool is_standard_header(std::string_view header);

// Whether its name starts as those of the toolkit do. A user's header may do so too.
bool is_cudas(std::string_view header);

// CUDA's headers and the C library's are left to the compiler, even if an -I folder has them.
bool is_compilers(const FileStore& store, const std::filesystem::path& folder,
                  const std::filesystem::path& header);

}  // namespace tuner
