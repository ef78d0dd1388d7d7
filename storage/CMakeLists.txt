tuner_isolated_library(tuner_storage
  SOURCES base64.cpp cache.cpp cache_file.cpp dump_reader.cpp dump_writer.cpp faults.cpp
          file_system.cpp losses.cpp merge.cpp reads.cpp record_stream.cpp schema.cpp sqlite.cpp
          writes.cpp
  PRIVATE SQLite::SQLite3 nlohmann_json::nlohmann_json ${TUNER_FMT} Threads::Threads
          ${CMAKE_DL_LIBS})
