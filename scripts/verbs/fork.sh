# shellcheck source=scripts/lib/vm.sh
. "$libexec/lib/vm.sh"

usage="Usage: fcvm fork (VM | --pid PID) [--name CHILD | -n COUNT] [OPTION...]
       fcvm fork --network-from NETWORK --network NEW [OPTION...]
Start copies of a running VM, which carries on, and print their ids.

      --pid PID               The VM, by its runner's process id
  -n, --count COUNT           How many copies of the same instant (default: 1)
      --network-from NETWORK  Copy all of its members, as of one instant
      --json                  Print the method, the pause and the copies' records
$vm_usage"

for_control='' has_pid='' has_name='' has_command='' count=1 old_network='' new_network='' for_one_vm=''

pass_to_control() { pass_to for_control "$@"; }

option() {
	case $flag in
	--network-from | --network | --net | --json | -d | --detach | -l | --label | --rm | --timeout | --forkable | \
		--share-volumes) ;;
	*) for_one_vm=$flag ;;
	esac
	case $flag in
	--network-from) take_value && old_network=$value ;;
	--network | --net) vm_option && new_network=$value ;;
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
if [ "$old_network" ]; then
	need_operands 0 0 'no VM beside --network-from'
	[ "$new_network" ] || die '--network-from needs --network, to name the new one'
	[ ! "$for_one_vm" ] || die "$for_one_vm is for a fork of one VM; drop it, or --network-from"
	eval "become \"\$bin/fcvm-ctl\" network-fork $for_control -- \"\$old_network\" \"\$new_network\" $passed"
fi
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
