#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

// The lines at the top of PTX, which decide whether a driver will look at the rest.
namespace tuner::launch {

// PTX runs only on its own target and later ones. Named for this GPU, it is compiled if the GPU has
// all of its instructions, and refused if not.
inline std::string retargeted(std::string ptx, std::int64_t arch) {
  const std::string label = "\n.target sm_";
  const std::size_t start = ptx.find(label) + label.size();
  return ptx.replace(start, ptx.find_first_of(", \r\n", start) - start, std::to_string(arch));
}

// A driver loads the machine code of any toolkit of its major version, but no later toolkit's PTX.
// Under a version that it knows, it compiles that too, unless an instruction is new to it.
template <class Load>
int load_with_known_version(const char* image, Load load) {
  constexpr int unsupported_version = 222;
  int error = load(image);
  if (error != unsupported_version) return error;
  std::string ptx = image;
  const std::size_t line = ptx.find("\n.version ");
  if (line == std::string::npos) return error;
  char& minor = ptx[ptx.find('.', line + 2) + 1];
  while (error == unsupported_version && minor > '0') {
    --minor;
    error = load(ptx.c_str());
  }
  return error;
}

}  // namespace tuner::launch
