tuner_program_tests(arguments checks choosing code_store commands directives dumps faults history host_functions
  language_errors mps outputs processes races results rules)
