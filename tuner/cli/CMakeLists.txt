tuner_layer(tuner_cli EXCEPT main.cpp
  PUBLIC tuner_capture tuner_export tuner_import tuner_report tuner_tune Boost::program_options)

add_executable(tuner main.cpp)
target_link_libraries(tuner PRIVATE tuner_cli)
target_compile_definitions(tuner PRIVATE TUNER_VERSION="${PROJECT_VERSION}")
tuner_warnings(tuner)
