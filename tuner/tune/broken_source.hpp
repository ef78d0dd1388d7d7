#pragma once

#include <algorithm>

#include "tuner/language/compile_hints.hpp"
#include "tuner/workers/device/oracle.hpp"

namespace tuner {

// The same error in every variant is a mistake in the source, unless it was put there on purpose.
// There is at least one variant, and each has an `outcome`.
template <class Variants>
void throw_if_source_is_broken(const Template& kt, const Variants& variants) {
  const std::string_view log = variants.front().outcome.message;
  const std::string_view error = log.substr(0, log.find('\n'));
  const bool all_alike = std::ranges::all_of(variants, [&](const auto& each) {
    return each.outcome.status == Status::compile_error && each.outcome.message.starts_with(error);
  });
  if (all_alike && !rules_variant_out(log)) throw compile_error(kt, log);
}

}  // namespace tuner
