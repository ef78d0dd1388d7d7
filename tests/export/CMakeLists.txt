# In a folder of its own, so that only those who ask for it find it.
add_library(mock_cuda SHARED mock_cuda.cpp mock_cuda_rest.cpp)
target_include_directories(mock_cuda PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(mock_cuda PRIVATE tuner_cuda_headers ${TUNER_FMT})
tuner_warnings(mock_cuda)
target_compile_options(mock_cuda PRIVATE -O1)
set_target_properties(mock_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1 UNITY_BUILD OFF
  LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/mock_cuda>)

tuner_program_tests(built formats gpu launching lookup overlap restrictions rules)
set_tests_properties(export_gpu PROPERTIES RESOURCE_LOCK gpu)
