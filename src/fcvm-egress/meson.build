http_parser = dependency('libllhttp', version: '>= 8.1', required: false, include_type: 'system')
has_llhttp = http_parser.found()
if not has_llhttp
  http_parser = cc.find_library('http_parser', has_headers: 'http_parser.h')
endif

egress_dependencies = [
  declare_dependency(compile_args: '-DHAVE_LLHTTP=@0@'.format(has_llhttp.to_int())),
  dependency('libcurl', version: '>= 7.85'),
  dependency('libnl-3.0', include_type: 'system'),
  dependency('libxxhash', version: '>= 0.8', include_type: 'system').partial_dependency(compile_args: true),
  dependency('openssl', version: '>= 3.0', include_type: 'system'),
  dependency('threads'),
  http_parser,
]

# The tests link to it too.
egress = declare_dependency(
  link_with: static_library(
    'egress',
    files(
      'authority.c',
      'connection.c',
      'connections.c',
      'conversation.c',
      'greeting.c',
      'http_reader.c',
      'log.c',
      'mask.c',
      'names.c',
      'packets.c',
      'peer.c',
      'policy.c',
      'relay.c',
      'scope.c',
      'secrets.c',
      'upstream.c',
      'websocket.c',
    ),
    dependencies: [libfcvm, egress_dependencies],
  ),
  dependencies: egress_dependencies,
)

executable('fcvm-egress', files('main.c'), dependencies: [cli, egress], install: true)
