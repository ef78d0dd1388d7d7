#include "tuner/results/locate/cache_path.hpp"

#include "tuner/support/error.hpp"
#include "tuner/support/text.hpp"

namespace tuner {

std::filesystem::path default_cache_path() {
  if (std::string path = environment("TUNER_CACHE"); !path.empty()) return path;
  std::filesystem::path folder = environment("XDG_CACHE_HOME");
  if (!folder.is_absolute()) {  // The XDG specification says to ignore a relative one.
    const std::filesystem::path home = environment("HOME");
    if (home.empty()) {
      throw InputError("there is no home folder for the cache",
                       "pass --cache PATH, or set TUNER_CACHE");
    }
    folder = home / ".cache";
  }
  return folder / "tuner" / "cache.db";
}

}  // namespace tuner
