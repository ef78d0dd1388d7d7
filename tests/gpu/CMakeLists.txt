tuner_program_tests(arguments checks diagnosis directives faults hardware races)
set_tests_properties(gpu_arguments gpu_checks gpu_diagnosis gpu_directives gpu_faults gpu_hardware gpu_races
  PROPERTIES RESOURCE_LOCK gpu)
