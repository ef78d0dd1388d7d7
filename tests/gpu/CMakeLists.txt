set(names arguments checks choosing diagnosis directives faults hardware host_functions races rules)
tuner_program_tests(${names})
list(TRANSFORM names PREPEND gpu_)
set_tests_properties(${names} PROPERTIES RESOURCE_LOCK gpu)
