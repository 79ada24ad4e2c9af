scdoc = find_program('scdoc', required: get_option('man'), native: true)
if not scdoc.found()
  subdir_done()
endif

# Each is NAME.SECTION, made from NAME.SECTION.scd.
pages = [
  'containerd-shim-fcvm-v2.1',
  'fcvm.1',
  'fcvm-agent.1',
  'fcvm-apparmor.1',
  'fcvm-attach.1',
  'fcvm-boot.1',
  'fcvm-commit.1',
  'fcvm-container-prune.1',
  'fcvm-cp.1',
  'fcvm-create.1',
  'fcvm-ctl.1',
  'fcvm-disk.1',
  'fcvm-doctor.1',
  'fcvm-events.1',
  'fcvm-exec.1',
  'fcvm-export.1',
  'fcvm-fork.1',
  'fcvm-fusepipe.1',
  'fcvm-image.1',
  'fcvm-image-inspect.1',
  'fcvm-images.1',
  'fcvm-import.1',
  'fcvm-info.1',
  'fcvm-inspect.1',
  'fcvm-kill.1',
  'fcvm-load.1',
  'fcvm-login.1',
  'fcvm-logout.1',
  'fcvm-logs.1',
  'fcvm-ls.1',
  'fcvm-net.1',
  'fcvm-network-create.1',
  'fcvm-network-inspect.1',
  'fcvm-network-ls.1',
  'fcvm-network-prune.1',
  'fcvm-network-rm.1',
  'fcvm-oci.1',
  'fcvm-pause.1',
  'fcvm-port.1',
  'fcvm-prune.1',
  'fcvm-pull.1',
  'fcvm-rename.1',
  'fcvm-restart.1',
  'fcvm-rm.1',
  'fcvm-rmi.1',
  'fcvm-run.1',
  'fcvm-save.1',
  'fcvm-setup.1',
  'fcvm-snapshot-create.1',
  'fcvm-snapshot-export.1',
  'fcvm-snapshot-import.1',
  'fcvm-snapshot-rm.1',
  'fcvm-snapshot-run.1',
  'fcvm-snapshot-serve.1',
  'fcvm-snapshot-verify.1',
  'fcvm-snapshots.1',
  'fcvm-start.1',
  'fcvm-stats.1',
  'fcvm-stop.1',
  'fcvm-suspend.1',
  'fcvm-system-df.1',
  'fcvm-system-prune.1',
  'fcvm-tag.1',
  'fcvm-top.1',
  'fcvm-uffd.1',
  'fcvm-unpause.1',
  'fcvm-volume-create.1',
  'fcvm-volume-inspect.1',
  'fcvm-volume-ls.1',
  'fcvm-volume-prune.1',
  'fcvm-volume-rm.1',
  'fcvm-wait.1',
  'libfcvm.3',
  'fcvm-config.5',
  'fcvm-registries.5',
  'fcvm-store.5',
  'fcvm.7',
  'fcvm-format.7',
  'fcvm-link.7',
]

# The library's other pages, each with the further functions that it covers.
functions = {
  'fcvm_host_new': ['fcvm_host_free', 'fcvm_version'],
  'fcvm_op_wait': ['fcvm_op_fd', 'fcvm_op_free', 'fcvm_op_finish', 'fcvm_op_cause', 'fcvm_op_warning'],
  'fcvm_host_list': [],
  'fcvm_image_load': ['fcvm_image_pull', 'fcvm_image_save'],
  'fcvm_volume_create': ['fcvm_volume_remove'],
  'fcvm_network_create': ['fcvm_network_remove', 'fcvm_network_fork'],
  'fcvm_vm_run': ['fcvm_vm_clone', 'fcvm_vm_fork'],
  'fcvm_vm_start': ['fcvm_vm_create', 'fcvm_vm_restart', 'fcvm_vm_pause', 'fcvm_vm_unpause', 'fcvm_vm_suspend'],
  'fcvm_vm_open': ['fcvm_vm_detach', 'fcvm_vm_free', 'fcvm_vm_id', 'fcvm_vm_inspect', 'fcvm_vm_host_port'],
  'fcvm_vm_exec': ['fcvm_vm_exec_terminal', 'fcvm_vm_attach', 'fcvm_vm_logs', 'fcvm_exec_signal', 'fcvm_exec_resize'],
  'fcvm_vm_wait': ['fcvm_vm_wait_healthy', 'fcvm_vm_stop', 'fcvm_vm_signal', 'fcvm_vm_remove'],
  'fcvm_vm_copy_in': ['fcvm_vm_copy_out', 'fcvm_vm_put_archive', 'fcvm_vm_get_archive'],
  'fcvm_vm_commit': ['fcvm_vm_export'],
  'fcvm_vm_snapshot': ['fcvm_snapshot_remove'],
}
foreach first, others : functions
  pages += first + '.3'
  foreach other : others
    install_symlink(other + '.3', pointing_to: first + '.3', install_dir: get_option('mandir') / 'man3')
  endforeach
endforeach

build_page = find_program('build-page')
foreach page : pages
  custom_target(
    input: page + '.scd',
    output: page,
    command: [build_page, scdoc, meson.project_version(), '@INPUT@', '@OUTPUT@'],
    depfile: page + '.d',
    depend_files: 'tidy.awk',
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[-1],
  )
endforeach
