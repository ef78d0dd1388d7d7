#pragma once

#include <string>
#include <string_view>

namespace tuner::capture {

// A kernel or a variable as its own source file would name it: "ops::scale<float, 4>".
std::string source_name(const std::string& symbol);

// Such as "(float*, int)". Empty if the symbol does not tell.
std::string parameter_list(const std::string& symbol);

std::string_view without_template_arguments(std::string_view name);

// `wanted` is the symbol, or its name with or without namespaces and template arguments.
bool is_named(const std::string& symbol, std::string_view wanted);

}  // namespace tuner::capture
