executable(
  'fcvm-run',
  files(
    'caller.c',
    'clients.c',
    'front.c',
    'guest.c',
    'home.c',
    'main.c',
    'network.c',
    'options.c',
    'plan.c',
    'runner.c',
    'sessions.c',
    'snapshot.c',
  ),
  dependencies: cli,
  install: true,
)
