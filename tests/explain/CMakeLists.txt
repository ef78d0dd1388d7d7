tuner_test(explain_test SOURCES diagnosis_test.cpp effects_test.cpp LIBRARIES tuner_report)
tuner_program_tests(verdict)
