tuner_library(tuner_command_line
  SOURCES command.cpp console.cpp output_file.cpp output_kinds.cpp template_options.cpp
  PUBLIC tuner_locate Boost::program_options nlohmann_json::nlohmann_json)

add_executable(tuner main.cpp)
target_link_libraries(tuner PRIVATE tuner_command_line)
target_compile_definitions(tuner PRIVATE TUNER_VERSION="${PROJECT_VERSION}")
tuner_warnings(tuner)

function(tuner_commands target)
  tuner_library(${target} ${ARGN} PUBLIC tuner_command_line)
  target_link_libraries(tuner PRIVATE ${target})
endfunction()

tuner_commands(tuner_cli_results
  SOURCES result_checks.cpp result_fields.cpp result_json.cpp result_rows.cpp result_text.cpp
  PUBLIC tuner_explain)

tuner_commands(tuner_cli_run SOURCES run_command.cpp PRIVATE tuner_cli_results tuner_cluster)

tuner_commands(tuner_cli_inspect SOURCES check_command.cpp devices_command.cpp query_command.cpp
  PRIVATE tuner_cli_results tuner_cpu)

tuner_commands(tuner_cli_cache
  SOURCES cache_command.cpp cache_dump.cpp cache_listing.cpp cache_prune.cpp PRIVATE tuner_sharing)

tuner_commands(tuner_cli_export SOURCES export_command.cpp PRIVATE tuner_export)

tuner_commands(tuner_cli_peak SOURCES peak_command.cpp PRIVATE tuner_cli_results)

tuner_commands(tuner_cli_init SOURCES init_command.cpp PRIVATE tuner_init)

tuner_commands(tuner_cli_report SOURCES report_command.cpp
  PRIVATE tuner_cli_results tuner_formats tuner_report)

tuner_commands(tuner_cli_formats SOURCES import_command.cpp replay_command.cpp
  PRIVATE tuner_formats tuner_t1)
