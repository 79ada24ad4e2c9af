compiler = executable(
  'compile-filters',
  files(
    'archives.c',
    'common.c',
    'compile.c',
    'container.c',
    'network.c',
    'runner.c',
    'servers.c',
    'shim.c',
    'vmm.c',
  ),
  c_args: '-Wno-missing-field-initializers',
  include_directories: includes,
  dependencies: dependency('libseccomp', version: '>= 2.5', native: true),
  native: true,
)

filters = custom_target(
  output: 'filters.c',
  command: [compiler, get_option('strict_filters') ? ['--strict'] : []],
  capture: true,
)
