#pragma once

#include <optional>

#include "tuner/language/expression/names.hpp"
#include "tuner/language/source/sources.hpp"
#include "tuner/language/template.hpp"

// What is made of a template's C++, and what is found out about it.
namespace tuner {

// All of Code that depends neither on the directives nor on the declarations.
Code assemble_code(const Sources& sources);

// Fills in Code::declarations and Code::kernels.
void scan_declarations(const Sources& sources, const Names& names, Code& code);

// Whether a call of that name at global scope could mean a macro or a function of the user's.
bool defines_function(const Sources& sources, std::string_view name);

// Whether the source declares it as a function that no macro could make a kernel.
bool is_plain_function(const Sources& sources, std::string_view name);

// The kernel that a top-level declaration with `__global__` in it declares, if that can be told.
std::optional<Code::Kernel> read_kernel(Tokens declaration, const LexedFile& file);

// Fails where the source would silently defeat a param or a `fixed`. Sets Macro::first_test.
void check_param_misuse(const Sources& sources, const Names& names, Template& kt);

// Sets Macro::reaches_code, then Code::system_include_below_macro.
void find_params_in_code(const Sources& sources, const Names& names, Template& kt);
// Fails on a param that #ifdef or `defined` tests, and whose several values nothing reads.
void reject_params_without_values(const Sources& sources, const Names& names);
// The params that neither the user's code nor a launch reads, so that their values change nothing.
std::vector<const Macro*> unread_params(const Template& kt);

bool is_relocatable(const Sources& sources, const Names& names);
// Code::includes_hoistable, which the function above needs.
bool can_hoist_includes(const Sources& sources, const Names& names);

}  // namespace tuner
