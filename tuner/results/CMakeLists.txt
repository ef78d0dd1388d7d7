tuner_layer(tuner_results PUBLIC tuner_planning tuner_storage)
tuner_embed_files(tuner_results bundled_templates BASE ${PROJECT_SOURCE_DIR}/kernel_templates FILES *.kt)
