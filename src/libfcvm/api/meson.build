public_sources = files(
  'host.c',
  'op.c',
  'requests.c',
  'source.c',
  'start.c',
  'task.c',
  'tasks.c',
  'vm.c',
  'waiting.c',
)
symbols = meson.current_source_dir() / 'libfcvm.map'

public_library = both_libraries(
  'fcvm', public_sources,
  dependencies: libfcvm,
  link_args: '-Wl,--version-script=' + symbols,
  link_depends: symbols,
  version: meson.project_version(),
  soversion: 0,
  install: true,
)
install_headers('../fcvm.h')

# Given the library itself, meson would list all that the programs need.
import('pkgconfig').generate(
  name: 'fcvm',
  description: 'Run OCI images in microVMs, snapshot them, and clone or fork them',
  libraries: ['-L${libdir}', '-lfcvm'],
  libraries_private: ['-lcjson', '-luring', '-lzstd'],
)
