tuner_test(support_test
  SOURCES cores_test.cpp scalar_test.cpp text_test.cpp
  LIBRARIES tuner_support)
target_link_options(support_test PRIVATE LINKER:--wrap=sched_getaffinity)
