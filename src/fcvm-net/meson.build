executable('fcvm-net', files('main.c'), dependencies: cli, install: true)
