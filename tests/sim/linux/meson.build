executable('untimed', 'untimed.c', dependencies: sim_dep)
