tuner_program_tests(commands directives faults mps processes races results)
