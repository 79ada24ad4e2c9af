image_dependencies = [
  cli,
  libarchive,
  dependency('libcurl', version: '>= 7.85'),
  dependency('nettle'),
  dependency('threads'),
]

# A library, so that the unit tests can link it.
image_parts = static_library(
  'image',
  files(
    'add.c',
    'blob.c',
    'build.c',
    'bundle.c',
    'confinement.c',
    'credentials.c',
    'daemon_json.c',
    'digest.c',
    'disk.c',
    'download.c',
    'entry.c',
    'extract.c',
    'fetcher.c',
    'filesystem.c',
    'guest.c',
    'helper.c',
    'http.c',
    'kernel.c',
    'layer.c',
    'load.c',
    'login.c',
    'manage.c',
    'manifest.c',
    'modules.c',
    'pull.c',
    'redirect.c',
    'registries_conf.c',
    'registry.c',
    'settings_file.c',
    'sources.c',
    'tree.c',
    'trust.c',
  ),
  dependencies: image_dependencies,
)

executable(
  'fcvm-image', files('main.c'),
  link_with: image_parts,
  dependencies: image_dependencies,
  install: true,
)
