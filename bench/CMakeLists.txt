# Built only when asked for by name.
add_executable(cache_speed EXCLUDE_FROM_ALL cache_speed.cpp)
target_link_libraries(cache_speed PRIVATE tuner_storage ${TUNER_FMT})
tuner_warnings(cache_speed)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
add_test(NAME bench_mutants COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/mutants.py
  --quick --tuner $<TARGET_FILE:tuner>)
set_tests_properties(bench_mutants PROPERTIES TIMEOUT ${TUNER_TEST_TIMEOUT})
