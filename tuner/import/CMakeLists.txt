tuner_library(tuner_t1 SOURCES t1_import.cpp PUBLIC tuner_formats
  PRIVATE tuner_session nlohmann_json::nlohmann_json)
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} t1/*.py)
tuner_embed_files(tuner_t1 t1_scripts BASE . FILES ${scripts})
