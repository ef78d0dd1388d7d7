tuner_library(tuner_compile
  SOURCES compile_pool.cpp compile_protocol.cpp compile_times.cpp compile_worker.cpp
          disturbed_program.cpp implied_includes.cpp installed_headers.cpp probed_type.cpp ptx.cpp
          variant_program.cpp
          variant_queue.cpp nvrtc/cubin.cpp nvrtc/nvrtc_compiler.cpp nvrtc/nvrtc_log.cpp
          nvrtc/standard_headers.cpp nvrtc/toolkit.cpp
          without_host_code.cpp nvcc/nvcc.cpp nvcc/nvcc_compiler.cpp nvcc/nvcc_input.cpp
  PUBLIC tuner_language tuner_support
  PRIVATE tuner_cpu tuner_cuda_headers)
set_property(SOURCE nvrtc/toolkit.cpp PROPERTY COMPILE_DEFINITIONS
  TUNER_BUILD_CUDA_INCLUDE="${TUNER_CUDA_INCLUDE_DIR}")
tuner_embed_files(tuner_compile compile_device_code BASE device_code FILES c_library.cuh probe.cuh)
