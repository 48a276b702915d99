subdir('power/event_tables')

models_dep = declare_dependency(include_directories: root,
  link_with: static_library('models', power_event_sources, include_directories: root))
