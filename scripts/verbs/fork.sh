# shellcheck source=scripts/lib/vm.sh
. "$libexec/lib/vm.sh"

usage="Usage: fcvm fork (VM | --pid PID) [--name CHILD | -n COUNT] [OPTION...]
Start copies of a running VM, which carries on, and print their ids.

      --pid PID               The VM, by its runner's process id
  -n, --count COUNT           How many copies of the same instant (default: 1)
      --json                  Print the method, the pause and the copies' records
$vm_usage"

for_control='' has_pid='' has_name='' has_command='' count=1

pass_to_control() { pass_to for_control "$@"; }

option() {
	case $flag in
	--pid) take_value && pass_to_control --pid "$value" && has_pid=yes ;;
	-n | --count) take_value && count=$value ;;
	--json) pass_to_control --json ;;
	--exec) vm_option && has_command=yes ;;
	--name) vm_option && has_name=yes ;;
	--map) vm_option && pass_to_control --map "$value" ;;
	-v | --volume) vm_option && pass_to_control --volume "$value" ;;
	*) start_option ;;
	esac
}

parse "$@"
if [ "$has_pid" ]; then
	need_operands 0 0 'one VM'
else
	need_operands 1 1 'one VM'
	eval "pass_to_control --name $operands"
fi
if [ "$has_name" ] && [ "$count" != 1 ]; then die 'a name is for one VM; drop --name or -n'; fi
if [ "$has_command" ]; then pass_to_control --attach; else detach=yes; fi

eval "become \"\$bin/fcvm-ctl\" fork $for_control --count \"\$count\" -- \
	\"\$bin/fcvm-net\" --ready-fd 4 $for_network --point-fd 3 -- \
	\"\$bin/fcvm-run\" --point-fd 3 --ready-fd 4 ${detach:+--detach} $passed"
