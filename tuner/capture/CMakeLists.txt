tuner_layer(tuner_capture
  EXCEPT inject/inject.cpp inject/launch_reader.cpp inject/memory_saver.cpp inject/recorder.cpp
  PUBLIC tuner_backend tuner_import
  PRIVATE tuner_cuda_headers)
tuner_embed_files(tuner_capture capture_device_code BASE source FILES *.cuh)

find_path(TUNER_CUPTI_CALLBACKS_DIR cupti_callbacks.h NO_DEFAULT_PATH
  PATHS ${TUNER_CUDA_INCLUDE_DIR} ${TUNER_CUDA_INCLUDE_DIR}/../extras/CUPTI/include
        ${TUNER_CUDA_INCLUDE_DIR}/../../../extras/CUPTI/include)
if(NOT TUNER_CUPTI_CALLBACKS_DIR)
  message(STATUS "The CUPTI headers were not found, so tuner will not capture programs")
  return()
endif()

# It is loaded into other people's programs, so it shares no symbol with them, and is small.
add_library(tuner_inject MODULE inject/inject.cpp inject/launch_reader.cpp inject/memory_saver.cpp
  inject/recorder.cpp record/symbol_names.cpp ../backend/elf_file.cpp ../support/error.cpp)
target_include_directories(tuner_inject PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(tuner_inject SYSTEM PRIVATE ${TUNER_CUPTI_CALLBACKS_DIR})
target_link_libraries(tuner_inject PRIVATE tuner_cuda_headers nlohmann_json::nlohmann_json
  Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(tuner_inject PRIVATE -O1 -ffunction-sections)
target_link_options(tuner_inject PRIVATE -s LINKER:--gc-sections
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/inject/exports.map
  $<$<BOOL:${TUNER_STANDALONE}>:-static-libstdc++>)
set_target_properties(tuner_inject PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}>)
tuner_warnings(tuner_inject)

# The program carries it, so that it can still be copied alone.
set(library ${CMAKE_CURRENT_BINARY_DIR}/libtuner_inject.so)
add_dependencies(tuner_capture tuner_inject)
set_source_files_properties(record/injected_library.cpp PROPERTIES OBJECT_DEPENDS ${library}
  COMPILE_DEFINITIONS TUNER_INJECTED_LIBRARY="${library}")
