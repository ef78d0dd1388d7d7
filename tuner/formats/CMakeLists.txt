tuner_library(tuner_formats
  SOURCES csv.cpp csv_recording.cpp json_file.cpp json_recording.cpp recorded_space.cpp
    recording.cpp replay.cpp summary_rows.cpp text.cpp text_file.cpp
  PUBLIC tuner_search tuner_support
  PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)

tuner_library(tuner_python_expressions
  SOURCES python/evaluate.cpp python/functions.cpp python/object.cpp python/operators.cpp
    python/parser.cpp python/scanner.cpp
  PUBLIC tuner_support)

tuner_library(tuner_t1
  SOURCES t1/cases.cpp t1/contents.cpp t1/data.cpp t1/draft.cpp t1/fraction.cpp t1/geometry.cpp
    t1/import.cpp t1/search.cpp t1/source.cpp t1/space.cpp t1/term.cpp t1/translator.cpp
    t1/variables.cpp
  PUBLIC tuner_formats
  PRIVATE tuner_python_expressions tuner_session)
