# It loads libnftables only when it needs it.
nftables_headers = dependency('libnftables').partial_dependency(compile_args: true)

# fcvm-oci sets namespaces up with these too.
netlink_dependencies = [
  dependency('dl'),
  dependency('libnl-route-3.0', version: '>= 3.5', include_type: 'system'),
  nftables_headers,
]
netlink = declare_dependency(
  link_with: static_library(
    'netlink', files('device.c', 'namespace.c', 'nft.c', 'rules.c'),
    dependencies: [libfcvm, netlink_dependencies],
  ),
  dependencies: netlink_dependencies,
)

# fcvm-pool publishes ports too.
port_sources = files('exposed.c', 'mapping.c', 'ports.c')

executable(
  'fcvm-net',
  files(
    'blocklist.c',
    'bridge.c',
    'dns.c',
    'firewall.c',
    'flows.c',
    'gateway.c',
    'hub.c',
    'keeper.c',
    'lease.c',
    'main.c',
    'network.c',
    'proposals.c',
    'queries.c',
    'relay.c',
    'reports.c',
    'request.c',
    'resolver.c',
    'router.c',
    'routes.c',
    'secrets.c',
    'slirp.c',
    'streams.c',
    'unreachable.c',
  ) + port_sources,
  dependencies: [cli, netlink, dependency('threads')],
  install: true,
)
