cli = declare_dependency(
  link_with: static_library(
    'cli',
    files(
      'command.c',
      'keyboard.c',
      'output.c',
      'process.c',
      'report.c',
      'terminal.c',
    ),
    dependencies: libfcvm,
  ),
  dependencies: libfcvm,
)
