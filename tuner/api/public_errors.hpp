#pragma once

#include <tuner/runtime.hpp>

#include "storage/cache_error.hpp"
#include "tuner/backend/device.hpp"
#include "tuner/support/error.hpp"

namespace tuner {

// Runs `action`, turning the errors of the layers below into those of the installed header.
template <class Action>
decltype(auto) with_public_errors(const Action& action) try {
  return action();
} catch (const InputError& error) {
  throw runtime::InputError(error.what());
} catch (const storage::CacheError& error) {
  throw runtime::InputError(Error(error.what(), error.hint()).what());
} catch (const NoResult& error) {
  throw runtime::NoResult(error.what());
} catch (const Error& error) {
  throw runtime::Unavailable(error.what());
} catch (const DeviceError& error) {
  throw runtime::DeviceError(Error(error.what()).what());
}

}  // namespace tuner
