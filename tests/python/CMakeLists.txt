if(NOT TUNER_PYTHON)
  message(STATUS "The Python module's tests are left out, since TUNER_PYTHON is off")
  return()
endif()
set(on_gpu gpu gpu_torch gpu_operators gpu_reference)
set(modules tuning launching shapes reference fingerprint progress streams torch dlpack package
  ${on_gpu})
tuner_program_tests(${modules})
list(TRANSFORM modules PREPEND python_)
list(TRANSFORM on_gpu PREPEND python_)
set_property(TEST ${modules}
  APPEND PROPERTY ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python CMAKE_COMMAND=${CMAKE_COMMAND})
set_tests_properties(${on_gpu} PROPERTIES RESOURCE_LOCK gpu)
