sim_sources += files('counts.c', 'json.c', 'perf_file.c', 'skew_report.c', 'skew_text.c', 'truth_file.c')
sim_sources += files('csv.c', 'html.c', 'svg.c')
sim_sources += files('histogram.c', 'skew_profile.c', 'statistics.c')
