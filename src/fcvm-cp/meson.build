executable(
  'fcvm-cp',
  files(
    'main.c',
    'place.c',
    'tar.c',
    'tool.c',
  ),
  dependencies: [cli, libarchive],
  install: true,
)
