#pragma once

#include <span>
#include <string>

namespace tuner::capture {

// `tuner worker replay FOLDER`. With `clean` after that, it only removes the folder once its parent
// has gone, however that ends.
[[noreturn]] void serve_replays(std::span<const std::string> arguments);

}  // namespace tuner::capture
