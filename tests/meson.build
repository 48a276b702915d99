test_deps = [dependency('check')]
test_args = [
  '-DSOURCE_DIR="@0@"'.format(meson.project_source_root()),
  '-DBUILD_DIR="@0@"'.format(meson.project_build_root()),
]

# Each of these files is one Check suite, named after the file, and one Meson test.
test_suites = []
test_sources = files('support/main.c', 'support/pmusim.c', 'support/shell.c')

subdir('isa')

subdir('models')

subdir('traces')

subdir('sim')

subdir('conformance')

subdir('properties')

test_sources += test_suites
