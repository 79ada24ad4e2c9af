scdoc = find_program('scdoc', required: get_option('man'), native: true)
if not scdoc.found()
  subdir_done()
endif

foreach page : [
  'fcvm.1',
  'fcvm-agent.1',
  'fcvm-cp.1',
  'fcvm-ctl.1',
  'fcvm-fusepipe.1',
  'fcvm-image.1',
  'fcvm-net.1',
  'fcvm-run.1',
  'fcvm-uffd.1',
  'fcvm-store.5',
  'fcvm-link.7',
]
  custom_target(
    input: page + '.scd',
    output: page,
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[1],
  )
endforeach
