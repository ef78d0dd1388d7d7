tuner_library(tuner_formats
  SOURCES csv.cpp csv_recording.cpp json_file.cpp json_recording.cpp recorded_space.cpp
    recording.cpp replay.cpp summary_rows.cpp text.cpp text_file.cpp
  PUBLIC tuner_search tuner_support
  PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
