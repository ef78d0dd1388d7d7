tuner_program_tests(arguments checks commands directives dumps faults history language_errors mps outputs processes races results)
