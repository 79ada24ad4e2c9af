image_dependencies = [cli, dependency('libarchive'), dependency('libcurl'), dependency('nettle')]

# A library, so that the unit tests can link it.
image_parts = static_library(
  'image',
  files(
    'add.c',
    'blob.c',
    'build.c',
    'bundle.c',
    'digest.c',
    'download.c',
    'filesystem.c',
    'guest.c',
    'kernel.c',
    'layer.c',
    'load.c',
    'manage.c',
    'manifest.c',
    'modules.c',
    'path.c',
    'tree.c',
  ),
  dependencies: image_dependencies,
)

executable(
  'fcvm-image', files('main.c'),
  link_with: image_parts,
  dependencies: image_dependencies,
  install: true,
)
