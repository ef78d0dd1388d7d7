# CUPTI has had this interface since CUDA 12.6. Without it, --counters says so and goes on.
find_path(TUNER_CUPTI_INCLUDE_DIR cupti_range_profiler.h NO_DEFAULT_PATH
  PATHS ${TUNER_CUDA_INCLUDE_DIR} ${TUNER_CUDA_INCLUDE_DIR}/../extras/CUPTI/include
        ${TUNER_CUDA_INCLUDE_DIR}/../../../extras/CUPTI/include)
if(TUNER_CUPTI_INCLUDE_DIR)
  set(unused_profiler cuda/no_profiler.cpp)
else()
  message(STATUS "The CUPTI headers were not found, so tuner will not read hardware counters")
  set(unused_profiler cuda/cupti_profiler.cpp)
endif()

tuner_layer(tuner_backend EXCEPT ${unused_profiler}
  PUBLIC tuner_planning
  PRIVATE Boost::context tuner_cuda_headers)
if(TUNER_CUPTI_INCLUDE_DIR)
  target_include_directories(tuner_backend SYSTEM PRIVATE ${TUNER_CUPTI_INCLUDE_DIR})
endif()
set_property(SOURCE cuda/nvrtc/installed_toolkits.cpp PROPERTY COMPILE_DEFINITIONS
  TUNER_BUILD_CUDA_INCLUDE="${TUNER_CUDA_INCLUDE_DIR}")
tuner_embed_files(tuner_backend compile_device_code BASE device_code FILES *.cuh)
tuner_embed_files(tuner_backend cpu_emulation_files BASE cpu FILES emulation/*.cuh)
