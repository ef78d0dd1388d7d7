#pragma once

#include <tuner/runtime.hpp>

#include "storage/cache.hpp"
#include "tuner/language/template.hpp"

namespace tuner {

// Makes it the oracle and the baseline of `kt`. Both must stay where they are. Throws InputError.
void give_reference(Template& kt, const runtime::Reference& reference);

// Whether another reference has found a fault since the one of `kt` was last used. Only a later
// pass overrules a fault, so stored passes will not do.
bool is_contradicted(const Template& kt, const storage::Cache& cache);

// The cache counts in seconds, and of two references the later must be seen to be so. This waits if
// results with another, or with none, were stored only now.
void await_later_time(const Template& kt, const storage::Cache& cache);

}  // namespace tuner
