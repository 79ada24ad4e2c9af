executable(
  'fcvm-ctl',
  files(
    'exec.c',
    'lifecycle.c',
    'list.c',
    'logs.c',
    'main.c',
    'queries.c',
    'snapshots.c',
  ),
  dependencies: cli,
  install: true,
)
