tuner_program_tests(arguments checks choosing commands directives dumps faults history host_functions
  language_errors mps outputs processes races results)
