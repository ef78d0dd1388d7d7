set(TUNER_TEST_TIMEOUT 600 CACHE STRING "The seconds after which a test has failed")

find_package(doctest REQUIRED)
add_library(tuner_test_main STATIC main.cpp)
target_link_libraries(tuner_test_main PUBLIC doctest::doctest)
target_include_directories(tuner_test_main PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(tuner_test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

# Registers each test_<name>.py of the current folder, which runs the program as a user would.
function(tuner_program_tests)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  foreach(name IN LISTS ARGN)
    add_test(NAME ${folder}_${name} COMMAND Python3::Interpreter -B -m tests.${folder}.test_${name} -v
      WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${folder}_${name} PROPERTIES
      ENVIRONMENT TUNER=$<TARGET_FILE:tuner> SKIP_RETURN_CODE 77 TIMEOUT ${TUNER_TEST_TIMEOUT})
  endforeach()
endfunction()

foreach(folder IN ITEMS support search storage language compile device tune explain export
    formats report init capture cli gpu runtime packaging templates cluster python)
  add_subdirectory(${folder})
endforeach()
if(TUNER_FUZZ)
  add_subdirectory(fuzz)
endif()
