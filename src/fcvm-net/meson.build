# It loads libnftables only when it needs it.
nftables_headers = dependency('libnftables').partial_dependency(compile_args: true)

executable(
  'fcvm-net',
  files(
    'blocklist.c',
    'bridge.c',
    'device.c',
    'firewall.c',
    'flows.c',
    'keeper.c',
    'lease.c',
    'main.c',
    'mapping.c',
    'namespace.c',
    'network.c',
    'nft.c',
    'ports.c',
    'relay.c',
    'request.c',
    'router.c',
    'routes.c',
    'rules.c',
    'slirp.c',
    'streams.c',
    'unreachable.c',
  ),
  dependencies: [
    cli,
    dependency('dl'),
    dependency('libnl-route-3.0', version: '>= 3.5', include_type: 'system'),
    nftables_headers,
  ],
  install: true,
)
