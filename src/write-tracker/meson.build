# It is loaded into QEMU, which has no sanitizer's runtime.
shared_module(
  'write-tracker', 'write_tracker.c',
  name_prefix: '',
  include_directories: includes,
  override_options: ['b_sanitize=none'],
  install: true,
  install_dir: libexecdir,
)
