#pragma once

#include <span>
#include <string>

#include "tuner/language/template.hpp"
#include "tuner/planning/interface.hpp"

namespace tuner {

// A host function is launched as a kernel is, through an entry of this type in a shared library. It
// returns null, or what went wrong.
using HostEntry = const char*(void** parameters, void* stream);

std::string host_entry_name(const Launch& line);

// The interface of those entries: each takes its arguments in the types that they have.
Interface host_interface(std::span<const Launch> lines, Interface types);

}  // namespace tuner
