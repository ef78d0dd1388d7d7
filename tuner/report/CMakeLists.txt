tuner_layer(tuner_report PUBLIC tuner_results)
tuner_embed_files(tuner_report report_page_files BASE page
  FILES page.html page.css dom.js plot.js overview.js rule.js verdict.js params.js table.js main.js)
