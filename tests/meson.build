test_deps = [dependency('check')]
test_args = [
  '-DSOURCE_DIR="@0@"'.format(meson.project_source_root()),
  '-DBUILD_DIR="@0@"'.format(meson.project_build_root()),
]

# Each of these files is one Check suite, named after the file, and one Meson test.
test_suites = []
test_sources = files('support/main.c', 'support/pmusim.c', 'support/shell.c')

# Roughly the CPU time of the long suites. They start first, so that no core is left idle at the end.
suite_seconds = {
}

# What `./build.sh test` leaves out of its sanitized pass, and why. `./build.sh sanitize` runs these too.
unsanitized_suites = {
}

subdir('isa')

subdir('models')

subdir('traces')

subdir('sim')

subdir('conformance')

subdir('fuzz')

subdir('properties')

test_sources += test_suites
