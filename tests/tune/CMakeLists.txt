tuner_test(tune_test SOURCES decision_tree_test.cpp final_round_test.cpp scripted_host.cpp
  search_loop_test.cpp LIBRARIES tuner_tune)
target_compile_definitions(tune_test PRIVATE TUNER_PROGRAM="$<TARGET_FILE:tuner>")
add_dependencies(tune_test tuner)
