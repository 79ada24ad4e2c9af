# Starting a VM, which run, create, boot, snapshot run and fork share.

# shellcheck source=/dev/null
. "$libexec/options/$verb.sh"

for_network=' --network default' detach='' may_claim=''

start_option() {
	case $flag in
	-d | --detach) detach=yes ;;
	*) vm_option ;;
	esac
}

# start_vm COMMAND...
start_vm() {
	eval "set -- \"\$bin/fcvm-net\" ${detach:+--ready-fd 8} $for_network -- \
		\"\$bin/fcvm-run\" ${detach:+--detach --ready-fd 8} $passed -- \"\$@\""
	if [ "$may_claim" ]; then set -- "$bin/fcvm-pool" claim -- "$@"; fi
	if [ ! "$detach" ]; then become "$@"; fi

	# A background command would lose its input, which may be an --env-file.
	true 2>/dev/null 9<&0 || exec </dev/null
	{ outcome=$(become "$@" <&9 8>&1 >/dev/null &); } 9<&0
	case $outcome in
	'ready '*) echo "${outcome#ready }" ;;
	'failed '*) exit "${outcome#failed }" ;;
	*) die 'the runner was killed before its VM was ready' ;;
	esac
}
