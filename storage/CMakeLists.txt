tuner_layer(tuner_storage
  PRIVATE SQLite::SQLite3 nlohmann_json::nlohmann_json ${TUNER_FMT} Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(tuner_storage PUBLIC ${TUNER_CEREAL_INCLUDE_DIR})
