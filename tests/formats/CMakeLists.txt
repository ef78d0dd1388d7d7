tuner_test(formats_test
  SOURCES csv_recording_test.cpp replay_test.cpp
  LIBRARIES tuner_import)
tuner_program_tests(import import_space recordings)
