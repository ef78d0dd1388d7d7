tuner_program_tests(commands directives dumps faults history mps outputs processes races results)
