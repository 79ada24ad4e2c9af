executable(
  'fcvm-cp',
  files(
    'drafts.c',
    'main.c',
    'place.c',
    'tar.c',
    'tool.c',
  ),
  dependencies: [cli, libarchive],
  install: true,
)
