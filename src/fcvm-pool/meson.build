executable(
  'fcvm-pool',
  files('claim.c', 'claims.c', 'main.c', 'members.c', 'pace.c', 'pods.c', 'pool.c', 'serve.c') + port_sources,
  dependencies: cli,
  install: true,
)
