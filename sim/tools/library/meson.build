# The libraries themselves are made at the top, where the build folder's resources are.
library_sources = files('run.c', 'sample.c')
library_exports = meson.current_source_dir() / 'exports.map'
models_library_sources = files('chip.c')

install_headers('pmusim.h')
install_headers('pmusim_chip.h', subdir: 'pmusim-models')

# Their paths start from their own, so that the prefix can move.
up = '..'
foreach level : get_option('libdir').split('/')
  up = up / '..'
endforeach
foreach name, package : {
  'pmusim': {'description': 'Samples from a simulated PMU, with their truth', 'requires': '', 'subdir': ''},
  'pmusim-models': {
    'description': 'SystemC models of the POWER and AMD IBS PMUs', 'requires': 'systemc', 'subdir': '/pmusim-models',
  },
}
  configure_file(input: 'package.pc.in', output: name + '.pc', install_dir: get_option('libdir') / 'pkgconfig',
    configuration: package + {
      'name': name, 'version': meson.project_version(), 'up': up,
      'libdir': get_option('libdir'), 'includedir': get_option('includedir'),
    })
endforeach
