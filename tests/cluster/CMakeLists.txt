tuner_test(cluster_test SOURCES roster_test.cpp LIBRARIES tuner_workers)
tuner_program_tests(mpi)
