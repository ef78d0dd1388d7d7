tuner_library(tuner_locate SOURCES cache_path.cpp stored_versions.cpp templates.cpp PUBLIC tuner_session)

file(GLOB bundled CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/kernel_templates
  ${PROJECT_SOURCE_DIR}/kernel_templates/*.kt)
tuner_embed_files(tuner_locate bundled_templates
  BASE ${PROJECT_SOURCE_DIR}/kernel_templates FILES ${bundled})
