file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tuner_runtime SHARED ${sources})
add_library(tuner::tuner ALIAS tuner_runtime)
tuner_warnings(tuner_runtime)
target_include_directories(tuner_runtime PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(tuner_runtime INTERFACE cxx_std_17)
tuner_folder_view(view)
target_include_directories(tuner_runtime PRIVATE ${view})
target_link_libraries(tuner_runtime PRIVATE tuner_report tuner_tune tuner_cuda_headers)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(tuner_runtime PRIVATE "LINKER:--version-script=${exports}")
# The header only ever grows. SOVERSION goes up when that changes the layout of a type in it.
set_target_properties(tuner_runtime PROPERTIES
  OUTPUT_NAME tuner
  EXPORT_NAME tuner
  SOVERSION 1
  CXX_VISIBILITY_PRESET hidden
  LINK_DEPENDS ${exports})

# Its workers are the program, which it finds from where it is itself.
add_dependencies(tuner_runtime tuner)
file(RELATIVE_PATH program ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR}/tuner)
set_property(SOURCE worker_program.cpp PROPERTY COMPILE_DEFINITIONS
  TUNER_INSTALLED_PROGRAM="${program}")
