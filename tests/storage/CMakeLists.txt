tuner_test(storage_test
  SOURCES cache_command_test.cpp cache_file_test.cpp cache_test.cpp checkpoint_test.cpp
          device_models_test.cpp dump_test.cpp faults_test.cpp samples.cpp sharing_test.cpp
  LIBRARIES tuner_cli tuner_storage tuner_support SQLite::SQLite3)
target_compile_definitions(storage_test
  PRIVATE TUNER_STORAGE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
