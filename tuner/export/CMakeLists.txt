tuner_layer(tuner_export PUBLIC tuner_results PRIVATE tuner_report)
tuner_embed_files(tuner_export export_runtime BASE ../launch FILES *.hpp)
