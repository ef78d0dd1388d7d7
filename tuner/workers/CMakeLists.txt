# The checking kernels are compiled for GPUs while tuner is built, which saves each run that time.
tuner_library(tuner_checks_program SOURCES device/checks_program.cpp PUBLIC tuner_backend)
tuner_embed_files(tuner_checks_program measure_device_code BASE device/device_code FILES *.cuh)
add_executable(tuner_prebuild_checks device/prebuild_checks.cpp)
target_link_libraries(tuner_prebuild_checks PRIVATE tuner_checks_program)
set_target_properties(tuner_prebuild_checks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
tuner_warnings(tuner_prebuild_checks)
add_custom_command(OUTPUT prebuilt_check_images.cpp
  COMMAND tuner_prebuild_checks prebuilt_check_images.cpp
  DEPENDS tuner_prebuild_checks VERBATIM)

# MPI is loaded at run time, so the build needs none.
tuner_layer(tuner_workers EXCEPT device/checks_program.cpp device/prebuild_checks.cpp
  PUBLIC tuner_backend tuner_checks_program tuner_results)
target_sources(tuner_workers PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/prebuilt_check_images.cpp)
target_compile_definitions(tuner_workers PRIVATE TUNER_VERSION="${PROJECT_VERSION}")
