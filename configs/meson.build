foreach cpu : [
  'ppc970', 'power5+', 'power6', 'power7', 'power7+', 'power8', 'power9', 'power10', 'power11', 'zen2',
  'zen3', 'zen4', 'zen5',
]
  resources += fs.copyfile(cpu + '.ini', install: true, install_dir: resource_dir / 'configs')
endforeach
