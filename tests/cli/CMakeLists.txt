tuner_program_tests(arguments checks choosing code_store commands compile_errors directives dumps faults
  history host_functions language_errors mps ordinary_code outputs processes races results rules)
