tuner_test(search_test
  SOURCES space_test.cpp strategy_test.cpp model_test.cpp interpolation_test.cpp
  LIBRARIES tuner_search)
