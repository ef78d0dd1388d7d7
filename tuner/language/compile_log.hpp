#pragma once

// A compiler sees the user's code among our own, and its assembler sees no source at all. These put
// what they say into the user's terms.

#include <string>
#include <string_view>

#include "tuner/language/instance.hpp"

namespace tuner {

// The name that a #line gives to what follows the user's source.
inline constexpr std::string_view end_of_source = "<end>";

// `log` is as in a Binary. Each error gets a place in the user's files, and loses our names.
std::string readable_log(const Template& kt, std::string_view log);

// "note: with BLOCK=256", on a new line. Empty if there is nothing to choose.
std::string configuration_note(const Instance& instance);

// Both, for a failure that ends the command.
inline std::string final_log(const Instance& instance, std::string_view log) {
  return readable_log(instance.kt, log) + configuration_note(instance);
}

}  // namespace tuner
