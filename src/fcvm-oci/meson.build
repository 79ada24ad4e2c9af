# The shim measures containers through these.
oci_usage_sources = files('container.c', 'usage.c')
oci_includes = include_directories('.')
oci_comparison_sources = files('comparison.c', 'variables.c')
oci_config_sources = files(
  'config/config.c',
  'config/mounts.c',
  'config/process.c',
  'config/reader.c',
  'config/resources.c',
)

executable(
  'fcvm-oci', oci_comparison_sources, oci_config_sources, oci_usage_sources,
  files(
    'adoption.c',
    'cgroup.c',
    'control.c',
    'create.c',
    'creation.c',
    'delete.c',
    'exec.c',
    'hooks.c',
    'main.c',
    'mirror.c',
    'pod.c',
    'pool.c',
    'pool_verb.c',
    'queries.c',
    'settings.c',
    'shares.c',
    'size.c',
    'snapshot.c',
    'stand_in.c',
    'survey.c',
    'tree.c',
    'wiring.c',
  ),
  dependencies: [cli, netlink],
  install: true,
)
