tuner_layer(tuner_search PRIVATE Eigen3::Eigen)
