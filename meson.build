project(
  'fcvm', 'c',
  version: '0.3.0',
  license: 'MIT',
  meson_version: '>= 1.0.1',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized', 'b_pie=true'],
)

cc = meson.get_compiler('c')

# These have no pkg-config files, so each is asked for the newest thing that the code takes from it.
assert(cc.has_header('sys/pidfd.h'), 'fcvm needs glibc 2.36 or later')
assert(
  cc.has_header_symbol('linux/userfaultfd.h', 'USERFAULTFD_IOC_NEW'),
  'fcvm needs the headers of Linux 6.1 or later',
)

add_project_arguments(
  '-D_GNU_SOURCE',
  cc.get_supported_arguments(
    '-Wconversion',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wvla',
    # Tables and structs leave out their trailing zeros, and snprintf(3) is used to cut text short.
    '-Wno-missing-field-initializers',
    '-Wno-format-truncation',
    '-fstack-protector-strong',
    '-ffunction-sections',
  ),
  language: 'c',
)
add_project_arguments('-D_GNU_SOURCE', language: 'c', native: true)
add_project_link_arguments('-Wl,--gc-sections', language: 'c')

# Programs find each other by relative paths, so an installation can be staged or moved.
bindir = get_option('prefix') / get_option('bindir')
libexecdir = get_option('prefix') / get_option('libexecdir') / 'fcvm'
config = configuration_data({
  'VERSION': meson.project_version(),
  'BINDIR': bindir,
  'CPU_FAMILY': host_machine.cpu_family(),
  'IS_SANITIZED': get_option('b_sanitize') == 'none' ? 0 : 1,
  'LIBEXEC_FROM_BIN': run_command(
    'realpath', '-m', '-s', '--relative-to', bindir, libexecdir, check: true,
  ).stdout().strip(),
})

subdir('src')
subdir('scripts')
install_subdir('guests', install_dir: libexecdir)
install_data('engines/runtimeclass.yaml', install_dir: get_option('datadir') / 'fcvm')
subdir('completions')
subdir('man')
subdir('tests')
