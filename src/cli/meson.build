cli = declare_dependency(
  link_with: static_library(
    'cli',
    files(
      'command.c',
      'filter.c',
      'format.c',
      'keyboard.c',
      'output.c',
      'output_file.c',
      'process.c',
      'prune.c',
      'report.c',
      'task.c',
      'template_expand.c',
      'template_functions.c',
      'template_parse.c',
      'template_value.c',
      'terminal.c',
    ),
    dependencies: libfcvm,
  ),
  dependencies: libfcvm,
)

# Apart, so that only the servers load libfuse.
served_file = declare_dependency(
  link_with: static_library('served-file', 'served_file.c', dependencies: [libfcvm, fuse]),
  dependencies: [dependency('dl'), fuse],
)
