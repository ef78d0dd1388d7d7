tuner_library(tuner_checks_program SOURCES checks_program.cpp PUBLIC tuner_support)
tuner_embed_files(tuner_checks_program measure_device_code BASE device_code
  FILES check_types.cuh checks.cuh oracle.cuh yardsticks.cuh)

add_executable(tuner_prebuild_checks prebuild_checks.cpp)
target_link_libraries(tuner_prebuild_checks PRIVATE tuner_checks_program tuner_compile)
set_target_properties(tuner_prebuild_checks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
tuner_warnings(tuner_prebuild_checks)
add_custom_command(OUTPUT prebuilt_check_images.cpp
  COMMAND tuner_prebuild_checks prebuilt_check_images.cpp
  DEPENDS tuner_prebuild_checks VERBATIM)

tuner_library(tuner_measure
  SOURCES arguments.cpp device_client.cpp draws.cpp oracle.cpp oracle_program.cpp plan.cpp prebuilt_checks.cpp
          protocol.cpp status.cpp worker/batch.cpp worker/checker.cpp worker/counters.cpp
          worker/energy.cpp worker/findings.cpp worker/gauge.cpp worker/guarded_buffer.cpp
          worker/handler.cpp worker/races.cpp worker/runner.cpp worker/serve.cpp worker/testbed.cpp
          worker/memory_pool.cpp worker/oracle_runner.cpp worker/right_results.cpp
          worker/timer.cpp worker/tolerances.cpp
          worker/watchdog.cpp worker/yardsticks.cpp
          ${CMAKE_CURRENT_BINARY_DIR}/prebuilt_check_images.cpp
  PUBLIC tuner_checks_program tuner_compile tuner_device
  PRIVATE tuner_cpu)
