protobuf = dependency('libprotobuf-c', version: '>= 1.3', include_type: 'system')

# Made when the build is configured, so that the linter finds the header in a tree that is not built.
shim_messages = configure_file(
  input: 'shim.proto',
  output: 'shim.pb-c.c',
  command: [
    find_program('protoc-c', 'protoc', native: true),
    '--proto_path=' + meson.current_source_dir(),
    '--c_out=' + meson.current_build_dir(),
    'shim.proto',
  ],
)

# Apart, for the fuzzer.
shim_parsers = declare_dependency(
  link_with: static_library(
    'shim-parsers', files('bootstrap.c', 'stats.c', 'ttrpc.c'), shim_messages,
    dependencies: [libfcvm, protobuf],
  ),
  dependencies: protobuf,
)

executable(
  'containerd-shim-fcvm-v2',
  files('command.c', 'main.c', 'members.c', 'orphan.c', 'proxy.c', 'relay.c', 'sockets.c'),
  oci_usage_sources,
  dependencies: [cli, shim_parsers],
  install: true,
)

configure_file(
  input: 'runc.in', output: 'runc',
  configuration: {
    'BIN_FROM_HERE': run_command(
      'realpath', '-m', '-s', '--relative-to', libexecdir / 'shim', bindir, check: true,
    ).stdout().strip(),
  },
  install_dir: libexecdir / 'shim', install_mode: 'rwxr-xr-x',
)
