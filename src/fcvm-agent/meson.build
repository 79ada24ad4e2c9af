agent_sources = files(
  'account.c',
  'boot.c',
  'cgroup.c',
  'connections.c',
  'container.c',
  'exec.c',
  'generation.c',
  'health.c',
  'identity.c',
  'init.c',
  'jobs.c',
  'launch.c',
  'main.c',
  'names.c',
  'network.c',
  'preload.c',
  'privileges.c',
  'rootfs.c',
  'spawn.c',
  'syscall_filter.c',
  'transport.c',
)

# It runs alone in an initramfs, where a sanitizer's runtime cannot follow.
executable(
  'fcvm-agent', agent_sources, core_sources,
  include_directories: includes,
  dependencies: dependency('libseccomp', static: true),
  link_args: ['-static', '-Wl,--gc-sections', '-Wl,--strip-debug'],
  override_options: ['b_sanitize=none', 'b_pie=false'],
  install: true,
  install_dir: libexecdir,
)
