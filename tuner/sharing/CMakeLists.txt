tuner_library(tuner_sharing
  SOURCES absolute_paths.cpp portable_dump.cpp portable_files.cpp private_folders.cpp project.cpp
          used_headers.cpp
  PUBLIC tuner_locate
  PRIVATE nlohmann_json::nlohmann_json)
