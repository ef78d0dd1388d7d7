tuner_layer(tuner_support PUBLIC tuner_launch ${TUNER_FMT} nlohmann_json::nlohmann_json
  PRIVATE Boost::headers Eigen3::Eigen ${TUNER_XXHASH_LIBRARY})
target_include_directories(tuner_support PUBLIC ${TUNER_CEREAL_INCLUDE_DIR})
