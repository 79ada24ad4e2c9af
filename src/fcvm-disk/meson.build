executable(
  'fcvm-disk',
  files('main.c', 'merger.c', 'requests.c', 'server.c', 'trimmer.c'),
  dependencies: [cli, served_file],
  install: true,
)
