configure_file(input: 'config.h.in', output: 'config.h', configuration: config)
includes = include_directories('.', 'libfcvm')

cjson = dependency('libcjson', version: '>= 1.7.13', include_type: 'system')
fuse = dependency('fuse3', version: '>= 3.14', include_type: 'system')
libarchive = dependency('libarchive', version: '>= 3.3.3')
ext2fs = [
  dependency('ext2fs', version: '>= 1.44', include_type: 'system'),
  dependency('com_err', include_type: 'system'),
]

subdir('filters')
subdir('libfcvm')
subdir('cli')
subdir('fcvm-agent')
subdir('fcvm-cp')
subdir('fcvm-ctl')
subdir('fcvm-disk')
subdir('fcvm-egress')
subdir('fcvm-fusepipe')
subdir('fcvm-image')
subdir('fcvm-net')
subdir('fcvm-oci')
subdir('fcvm-pool')
subdir('fcvm-run')
subdir('fcvm-shim')
subdir('fcvm-uffd')
subdir('write-tracker')
