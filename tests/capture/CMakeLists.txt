if(NOT TARGET tuner_inject)
  return()
endif()

# One library is both CUPTI and the driver, and libcuda.so.1 only leads to it.
set(folder $<1:${PROJECT_BINARY_DIR}/mock_capture>)
add_library(mock_capture SHARED mock/driver.cpp mock/cupti.cpp mock/host_kernels.cpp)
target_include_directories(mock_capture PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(mock_capture SYSTEM PRIVATE ${TUNER_CUPTI_CALLBACKS_DIR})
target_link_libraries(mock_capture PRIVATE tuner_cuda_headers ${CMAKE_DL_LIBS})
target_compile_options(mock_capture PRIVATE -O0)
tuner_warnings(mock_capture)
set_source_files_properties(mock/host_kernels.cpp PROPERTIES COMPILE_OPTIONS "-O1;-fsanitize=thread")
set_target_properties(mock_capture PROPERTIES OUTPUT_NAME cupti SOVERSION 13 UNITY_BUILD OFF
  LIBRARY_OUTPUT_DIRECTORY ${folder})

file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(mock_capture_driver SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_link_options(mock_capture_driver PRIVATE LINKER:--no-as-needed)
target_link_libraries(mock_capture_driver PRIVATE mock_capture)
set_target_properties(mock_capture_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  EXPORT_COMPILE_COMMANDS OFF LIBRARY_OUTPUT_DIRECTORY ${folder})

tuner_test(capture_test SOURCES inference_test.cpp LIBRARIES tuner_capture)
tuner_program_tests(gpu listing refusals templates)
set_tests_properties(capture_gpu PROPERTIES RESOURCE_LOCK gpu)
