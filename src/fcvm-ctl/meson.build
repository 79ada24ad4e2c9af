executable(
  'fcvm-ctl',
  files(
    'exec.c',
    'lifecycle.c',
    'list.c',
    'logs.c',
    'main.c',
    'ports.c',
    'queries.c',
    'snapshots.c',
    'stats.c',
    'transfers.c',
    'view.c',
    'volumes.c',
  ),
  dependencies: cli,
  install: true,
)
