tuner_layer(tuner_tune PUBLIC tuner_workers)
