#pragma once

#include <nanobind/nanobind.h>

#include <tuner/runtime.hpp>

namespace tuner::python {

// From the first fields of a tuner._arrays.Array.
runtime::Argument buffer_from(const nanobind::tuple& array);
// Also from None, a number, or the bytes of a struct.
runtime::Argument argument_from(nanobind::handle given);

void bind_dlpack(nanobind::module_& module);
void bind_repeated_calls(nanobind::module_& module);

}  // namespace tuner::python
