tuner_library(tuner_session
  SOURCES blind_spots.cpp check.cpp coverage.cpp data_trials.cpp dispatcher.cpp doubts.cpp
          effects.cpp energy.cpp evaluator.cpp field.cpp final.cpp head_start.cpp lab.cpp
          larger_sizes.cpp ledger.cpp lookup.cpp odd_sizes.cpp other_values.cpp param_space.cpp
          peak.cpp priors.cpp race.cpp race_checks.cpp records.cpp reference_doubts.cpp
          search_loop.cpp second_look.cpp size_axes.cpp size_trials.cpp stations.cpp target.cpp
          trials.cpp tune.cpp verdict_record.cpp work.cpp workshop.cpp
  PUBLIC tuner_measure tuner_search tuner_storage
  PRIVATE tuner_cpu nlohmann_json::nlohmann_json)
