usage="Usage: fcvm start [OPTION...] VM...
Start VMs that are created, stopped or suspended.

  -a, --attach                Show the workload's output, and exit with its status
  -i, --interactive           The same, and pass standard input on
      --sig-proxy             With =false, let a signal end the VM, and pass none on
      --detach-keys KEYS      On a terminal, detach at these (default: ctrl-p,ctrl-q)
      --cold                  Drop a suspended VM's memory, and boot from its disk
      --no-snapshot           Neither use the cache nor add to it
      --vmm firecracker|qemu  Use this VMM or fail
      --secret-file NAME=FILE Take that secret's value from this file"

option() {
	case $flag in
	-a | --attach) pass --attach ;;
	-i | --interactive) pass --interactive ;;
	--sig-proxy | --cold | --no-snapshot) pass_switch_to passed "$flag" ;;
	--detach-keys | --secret-file | --vmm) pass_value "$flag" ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 1 '' 'a VM'
hand_over fcvm-ctl start
