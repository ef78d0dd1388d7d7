# Shared with libtuner.
tuner_library(tuner_buffer_rules SOURCES alignment.cpp overlap.cpp PUBLIC tuner_language)

tuner_library(tuner_export
  SOURCES candidates.cpp config_header.cpp cpp_text.cpp defines.cpp expression_writer.cpp
          header_frame.cpp launcher_header.cpp launcher_interface.cpp launcher_variant.cpp
          plan_writer.cpp portable_defaults.cpp results_json.cpp shipment.cpp
  PUBLIC tuner_session
  PRIVATE tuner_buffer_rules nlohmann_json::nlohmann_json)

# The part of the generated headers that is the same for every template. These files are C++17 and
# include nothing else of the project, so any layer may use them too.
tuner_embed_files(tuner_export export_runtime BASE ../embedded
  FILES arguments.hpp arithmetic.hpp config.hpp context.hpp driver.hpp fill.hpp launcher.hpp
        lookup.hpp nearest.hpp overlap.hpp plan.hpp result.hpp run.hpp tables.hpp)
