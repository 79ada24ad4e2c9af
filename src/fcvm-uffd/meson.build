executable(
  'fcvm-uffd',
  files(
    'faults.c',
    'filler.c',
    'handshake.c',
    'main.c',
    'server.c',
    'shared.c',
    'working_set.c',
  ),
  dependencies: [cli, fuse],
  install: true,
)
