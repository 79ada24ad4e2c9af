configure_file(
  input: 'fcvm.in', output: 'fcvm', configuration: config,
  install_dir: bindir, install_mode: 'rwxr-xr-x',
)
install_subdir('verbs', install_dir: libexecdir)
install_subdir('lib', install_dir: libexecdir, exclude_directories: '__pycache__')
