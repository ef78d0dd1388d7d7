#pragma once

#include <string>

#include "tuner/language/template.hpp"

namespace tuner {

// "BLOCK=256 UNROLL=2", without the params that have the only value that the template lists.
inline std::string varied_params(const Template& kt, const Configuration& configuration) {
  std::string text;
  for (std::size_t index = 0; index < kt.params.size(); ++index) {
    const Macro& param = kt.params[index];
    const std::string& value = configuration.at(index).text;
    if (param.values.size() == 1 && param.values.front().text == value) continue;
    text += (text.empty() ? "" : " ") + param.name + "=" + value;
  }
  return text;
}

}  // namespace tuner
