executable(
  'fcvm-pool',
  files('claim.c', 'claims.c', 'main.c', 'members.c', 'serve.c') + port_sources,
  dependencies: cli,
  install: true,
)
