#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/backend/compiler.hpp"
#include "tuner/backend/variant.hpp"
#include "tuner/language/compile_hints.hpp"
#include "tuner/language/instance.hpp"

namespace tuner {

// What a template is compiled for where there is no GPU to ask.
std::string usual_arch(const Template& kt);

// `arch` is like "sm_90", or empty for the cpu device.

// The instance's source just as it is.
Program program_alone(const Instance& instance, std::string_view arch);

// Instances with the same options, after one copy of their system includes. If there are several,
// each is in a namespace of its own. The includes must be hoistable, and for several, the
// source relocatable.
Program shared_program(std::span<const Instance> instances, std::string_view arch);

// Whether its system includes take much longer to compile than a kernel does.
bool has_heavy_includes(const Template& kt);

// The interface of each instance in a program that asked for those of `launches`.
std::vector<Interface> interfaces_in(const Binary& binary, std::span<const Instance> instances,
                                     std::span<const Launch> launches);

// For other programs that hold an instance: a start for one, which has its flags, its headers and
// what request_interface() relies on.
Program empty_program(const Instance& instance, std::string_view arch,
                      std::string_view more_code = {});
// Appends what makes the compiler report the interface. `scope` is the namespace that the source is
// in, with its "::". Without `has_source`, the `constant` symbols are not looked for.
void request_interface(Program& program, const Instance& instance, std::span<const Launch> launches,
                       std::string_view scope = {}, bool has_source = true);

// The last step for a program that holds the template's source: host code in that is left out, or
// for a GPU goes to nvcc if it must.
void provide_for_host_code(Program& program, const Template& kt, std::string_view arch);

// `snippet` on a line of its own, which a compiler will take for its place in the template.
std::string placed(const Snippet& snippet);

}  // namespace tuner
