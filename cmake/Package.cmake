set(CPACK_GENERATOR TGZ)
find_program(TUNER_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(TUNER_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_FILE_NAME tuner-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_VENDOR "The tuner authors")
set(CPACK_PACKAGE_CONTACT "The tuner authors" CACHE STRING "The Maintainer of the .deb")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Finds the fastest variant of a CUDA kernel that is still right, and ships it as a
header or through a C++ library. The NVIDIA driver and NVRTC are found at run time.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# The cpu device compiles with g++, and `tuner import` runs python3. CUDA has too many package
# names to depend on.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++, python3")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cuda-toolkit | nvidia-cuda-toolkit")
include(CPack)
