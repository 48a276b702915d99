sim_sources += files('bank.c', 'dispatch.c', 'last_commit.c', 'next_commit.c', 'tip.c')
