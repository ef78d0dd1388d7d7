#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tuner/language/template.hpp"

namespace tuner {

// A digest of all in the template that could change a measurement or a check. Comments, layout,
// paths, lists of values, `require`, `bytes` and `flops` are left out.
std::string source_key(const Template& kt);

// The same for the `baseline`, which is not in that key. Empty if there is none.
std::string baseline_key(const Template& kt);

// Changes when a library in a folder of `-L` is built again. Empty if there is none.
std::string libraries_stamp(const Template& kt);

// A digest of each `require` line that uses a size, sorted. They decide where a winner is checked.
std::vector<std::string> size_requirements(const Template& kt);

// The params whose default values could change what the oracle computes: all of them if the
// default is the reference, else those that its types, INIT, `expect` and `reference` can reach.
std::vector<std::size_t> oracle_params(const Template& kt);

// The params that could change the meaning of `snippet`, such as one of Template::sized_types,
// directly or through the source.
std::vector<std::size_t> params_behind(const Template& kt, const Snippet& snippet);

}  // namespace tuner
