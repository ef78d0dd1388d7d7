tuner_test(cluster_test SOURCES device_groups_test.cpp LIBRARIES tuner_workers)
tuner_program_tests(mpi)
