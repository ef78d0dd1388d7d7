tuner_library(tuner_support
  SOURCES cores.cpp decode.cpp error.cpp files.cpp hash.cpp parent_link.cpp scalar.cpp shared_library.cpp
          text.cpp run_program.cpp work_clock.cpp worker_process.cpp
  PUBLIC ${TUNER_FMT} Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE Eigen3::Eigen ${TUNER_XXHASH_LIBRARY})
target_include_directories(tuner_support PUBLIC ${TUNER_CEREAL_INCLUDE_DIR})
