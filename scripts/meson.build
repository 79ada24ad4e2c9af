configure_file(
  input: 'fcvm.in', output: 'fcvm', configuration: config,
  install_dir: bindir, install_mode: 'rwxr-xr-x',
)
install_subdir('verbs', install_dir: libexecdir)
install_subdir('lib', install_dir: libexecdir, exclude_directories: '__pycache__')

script_printer = executable(
  'print-script', '../src/libfcvm/spec/print_script.c',
  c_args: '-Wno-missing-field-initializers',
  include_directories: includes,
  native: true,
)
foreach verb : ['boot', 'create', 'exec', 'fork', 'run', 'snapshot-run']
  custom_target(
    output: verb + '.sh',
    command: [script_printer, verb],
    capture: true,
    install: true,
    install_dir: libexecdir / 'options',
  )
endforeach
