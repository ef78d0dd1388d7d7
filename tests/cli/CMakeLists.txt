tuner_program_tests(checks commands directives dumps faults history mps outputs processes races results)
