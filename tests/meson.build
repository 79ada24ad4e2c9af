check = dependency('check', required: get_option('tests'), include_type: 'system')
if not check.found()
  subdir_done()
endif

executable('floor', 'bench/floor.c')
executable('page-handler', 'bench/page_handler.c')
executable('fake-vmm', 'tools/fake_vmm.c', 'tools/fake_memory.c', dependencies: dependency('threads'))
executable('fake-family', 'tools/fake_family.c', 'tools/fake_memory.c', dependencies: libfcvm)
executable('first-writes', 'bench/first_writes.c', 'tools/fake_memory.c', dependencies: libfcvm)
foreach name : ['puppet', 'saboteur']
  executable(name, 'tools' / name + '.c', dependencies: dependency('libseccomp'), override_options: 'b_sanitize=none')
endforeach
foreach name : ['large-pages', 'restricted-namespaces']
  shared_module(name, 'tools' / name.underscorify() + '.c', name_prefix: '', override_options: 'b_sanitize=none')
endforeach
executable('network-probe', 'bench/network_probe.c')

# The tests build these against the installation. They are named here for the linter's sake.
embedders = {
  'embedder': files(
    'embedding/checks.c',
    'embedding/concurrency.c',
    'embedding/embedder.c',
    'embedding/failures.c',
    'embedding/lives.c',
    'embedding/objects.c',
    'embedding/options.c',
  ),
  'fork_per_test': files('../examples/fork_per_test.c'),
  'keyed_sandbox': files('../examples/keyed_sandbox.c'),
  'sandbox': files('../examples/sandbox.c'),
}
foreach name, sources : embedders
  executable(
    name, sources,
    include_directories: includes,
    link_with: public_library,
    build_by_default: false,
  )
endforeach

for_guests = {
  'churn': 'tools/churn.c',
  'lying-tool': 'tools/lying_tool.c',
  'volume-load': 'bench/volume_load.c',
  'watcher': 'tools/watcher.c',
}
foreach name, source : for_guests
  executable(name, source, link_args: '-static', override_options: ['b_sanitize=none', 'b_pie=false'])
endforeach

fuzzers = {
  'artifacts': [],
  'disk_layers': ['../src/fcvm-disk/trimmer.c'],
  'dns_queries': ['../src/fcvm-net/dns.c'],
  'egress_streams': [],
  'fuse_requests': [],
  'guest_disks': [],
  'image_names': [],
  'layers': [],
  'link_frames': [],
  'manifests': [],
  'oci_config': oci_config_sources + oci_comparison_sources,
  'option_values': ['../src/fcvm-net/mapping.c'],
  'shim_messages': [],
  'snapshot_files': ['../src/fcvm-uffd/working_set.c'],
  'templates': [],
  'uffd_handshake': ['../src/fcvm-uffd/handshake.c'],
  'volume_state': [],
}
foreach name, sources : fuzzers
  executable(
    'fuzz-' + name, 'fuzz' / name + '.c', sources,
    include_directories: oci_includes,
    link_with: [image_parts, fusepipe_parts],
    link_args: '-fsanitize=fuzzer',
    dependencies: [image_dependencies, egress, fuse, shim_parsers],
    build_by_default: false,
  )
endforeach

unit = executable(
  'unit',
  files(
    '../src/fcvm-agent/account.c',
    '../src/fcvm-net/mapping.c',
    '../src/fcvm-pool/pace.c',
    '../src/fcvm-uffd/handshake.c',
    'unit/account.c',
    'unit/artifact.c',
    'unit/changes.c',
    'unit/disk.c',
    'unit/egress.c',
    'unit/forks.c',
    'unit/link.c',
    'unit/main.c',
    'unit/memory.c',
    'unit/network.c',
    'unit/pace.c',
    'unit/stack.c',
    'unit/store.c',
    'unit/template.c',
    'unit/text.c',
    'unit/tree.c',
    'unit/volume.c',
  ),
  link_with: [image_parts, fusepipe_parts],
  dependencies: [check, egress, image_dependencies],
)
test('unit', unit, timeout: 300)
