add_subdirectory(cpu)

tuner_library(tuner_device
  SOURCES limits.cpp cuda/arch_guess.cpp cuda/cuda_device.cpp cuda/driver.cpp cuda/energy_meter.cpp
          cuda/gate.cpp cuda/gpu_info.cpp cuda/gpu_monitor.cpp cuda/mapped_memory.cpp
          cuda/nvml_gpu.cpp
  PUBLIC tuner_support
  PRIVATE tuner_cuda_headers)

# CUPTI has had this interface since CUDA 12.6. Without it, --counters says so and goes on.
find_path(TUNER_CUPTI_INCLUDE_DIR cupti_range_profiler.h NO_DEFAULT_PATH
  PATHS ${TUNER_CUDA_INCLUDE_DIR} ${TUNER_CUDA_INCLUDE_DIR}/../extras/CUPTI/include
        ${TUNER_CUDA_INCLUDE_DIR}/../../../extras/CUPTI/include)
if(TUNER_CUPTI_INCLUDE_DIR)
  target_sources(tuner_device PRIVATE cuda/cupti_profiler.cpp)
  target_include_directories(tuner_device SYSTEM PRIVATE ${TUNER_CUPTI_INCLUDE_DIR})
else()
  message(STATUS "The CUPTI headers were not found, so tuner will not read hardware counters")
  target_sources(tuner_device PRIVATE cuda/no_profiler.cpp)
endif()
