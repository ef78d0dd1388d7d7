tuner_program_tests(commands directives dumps faults history outputs processes results)
