tuner_test(cpu_test
  SOURCES rig.cpp cpu_device_test.cpp dialect_test.cpp fault_test.cpp host_compiler_test.cpp
          synchronization_test.cpp
  LIBRARIES tuner_backend)

add_library(mock_nvml MODULE mock_nvml.cpp)
tuner_test(gpu_facts_test SOURCES gpu_facts_test.cpp LIBRARIES tuner_backend)
target_compile_definitions(gpu_facts_test PRIVATE TUNER_MOCK_NVML="$<TARGET_FILE:mock_nvml>"
  TUNER_MOCK_CUDA="$<TARGET_FILE:mock_cuda>")
add_dependencies(gpu_facts_test mock_cuda mock_nvml)
