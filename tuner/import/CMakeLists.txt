tuner_layer(tuner_import PUBLIC tuner_planning PRIVATE ZLIB::ZLIB)
tuner_embed_files(tuner_import t1_scripts BASE . FILES t1/*.py)
