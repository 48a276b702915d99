sim_sources += files(
  'event_lists.c', 'filter_words.c', 'judge_addresses.c', 'judge_branches.c', 'judge_chains.c', 'judge_counts.c',
  'judge_memory.c', 'judge_payload.c', 'plan.c', 'report.c', 'run.c', 'scenarios.c', 'trial.c', 'verdict.c')
