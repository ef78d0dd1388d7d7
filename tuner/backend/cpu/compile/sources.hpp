#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/backend/compiler.hpp"

namespace tuner::cpu {

inline constexpr const char* main_file = "program.cpp";
// What messages call the lines that follow the program's source.
inline constexpr std::string_view records_name = "<names>";

std::string kernel_symbol(std::size_t index);
std::string variable_symbol(std::size_t index);

// All the text that the user wrote, to search for what it may need.
std::string users_text(const Program& program, std::string_view directives);

// The files of one compile, all for one folder: `main_file`, which exports a record for each
// kernel and variable, and the program's headers under plain names.
std::vector<SourceFile> host_sources(const Program& program, std::string_view directives);

}  // namespace tuner::cpu
