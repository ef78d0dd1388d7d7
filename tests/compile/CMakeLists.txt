tuner_test(scheduling_test
  SOURCES queued_work_test.cpp scheduling_test.cpp tensor_benchmarks_test.cpp
  LIBRARIES tuner_tune)
target_compile_definitions(scheduling_test PRIVATE TUNER_PROGRAM="$<TARGET_FILE:tuner>")
add_dependencies(scheduling_test tuner)
tuner_program_tests(choosing_toolkit headers outside_headers toolkits)

tuner_test(disturbed_program_test SOURCES disturbed_program_test.cpp LIBRARIES tuner_backend)
target_compile_definitions(disturbed_program_test PRIVATE
  TUNER_SYNCHRONIZED="${PROJECT_SOURCE_DIR}/tests/gpu/synchronized")
