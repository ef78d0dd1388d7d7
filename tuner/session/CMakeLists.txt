tuner_library(tuner_session
  SOURCES check.cpp dispatcher.cpp doubts.cpp effects.cpp energy.cpp evaluator.cpp field.cpp
          final.cpp head_start.cpp lab.cpp ledger.cpp lookup.cpp odd_sizes.cpp param_space.cpp
          peak.cpp priors.cpp race.cpp race_checks.cpp records.cpp search_loop.cpp second_look.cpp
          stations.cpp target.cpp tune.cpp verdict_record.cpp work.cpp workshop.cpp
          coverage.cpp
  PUBLIC tuner_measure tuner_search tuner_storage
  PRIVATE tuner_cpu nlohmann_json::nlohmann_json)
