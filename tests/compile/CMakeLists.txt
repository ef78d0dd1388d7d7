tuner_test(scheduling_test
  SOURCES queued_work_test.cpp scheduling_test.cpp
  LIBRARIES tuner_session)
target_compile_definitions(scheduling_test PRIVATE TUNER_PROGRAM="$<TARGET_FILE:tuner>")
add_dependencies(scheduling_test tuner)
tuner_program_tests(headers outside_headers)
