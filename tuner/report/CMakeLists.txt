tuner_library(tuner_report
  SOURCES csv_report.cpp html_report.cpp studies.cpp t4_report.cpp
  PUBLIC tuner_explain nlohmann_json::nlohmann_json
  PRIVATE tuner_sharing)
tuner_embed_files(tuner_report report_page_files BASE page
  FILES page.html page.css dom.js plot.js overview.js verdict.js params.js table.js main.js)
