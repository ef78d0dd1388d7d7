#pragma once

#include <filesystem>

namespace tuner {

// $TUNER_CACHE, else the file in the user's cache folder. Throws InputError if there is no home.
std::filesystem::path default_cache_path();

}  // namespace tuner
