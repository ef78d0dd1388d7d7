tuner_test(cpu_test
  SOURCES rig.cpp cpu_device_test.cpp dialect_test.cpp fault_test.cpp host_compiler_test.cpp
          synchronization_test.cpp
  LIBRARIES tuner_backend)

add_library(mock_nvml MODULE mock_nvml.cpp)
tuner_test(gpu_facts_test SOURCES gpu_facts_test.cpp LIBRARIES tuner_backend)
target_compile_definitions(gpu_facts_test PRIVATE TUNER_MOCK_NVML="$<TARGET_FILE:mock_nvml>"
  TUNER_MOCK_CUDA="$<TARGET_FILE:mock_cuda>")
add_dependencies(gpu_facts_test mock_cuda mock_nvml)

foreach(mock IN ITEMS mock_cray_mpi mock_locks)
  add_library(${mock} MODULE ${mock}.cpp)
  target_link_libraries(${mock} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(${mock} PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/mock_cuda>)
endforeach()
tuner_program_tests(drivers identity limits)

tuner_test(machines_test SOURCES machines_test.cpp LIBRARIES tuner_tune tuner_report tuner_cuda_headers)
target_compile_definitions(machines_test PRIVATE TUNER_PROGRAM="$<TARGET_FILE:tuner>"
  TUNER_MOCK_CUDA="$<TARGET_FILE:mock_cuda>")
add_dependencies(machines_test mock_cuda tuner)

tuner_test(unsigned_char_test SOURCES unsigned_char_test.cpp ${PROJECT_SOURCE_DIR}/tuner/support/scalar.cpp
  LIBRARIES tuner_support Eigen3::Eigen)
target_compile_options(unsigned_char_test PRIVATE -funsigned-char)
