# shellcheck source=/dev/null
. "$libexec/options/exec.sh"

usage="Usage: fcvm exec [OPTION...] (VM | --name VM | --pid PID) [OPTION...] [--] COMMAND...
Run a command in a VM's container, and exit with its status.

      --name VM               The VM, by name or id
      --pid PID               The VM, by its runner's process id
$vm_usage"

option() {
	case $flag in
	--name | --pid) pass_value "$flag" && last_operand=0 ;;
	*) vm_option ;;
	esac
}

last_operand=1
parse "$@"
shift "$parsed"
if [ "$last_operand" = 1 ]; then
	need_operands 1 1 'a VM and a command'
	eval "pass --name $operands"
	last_operand=0
	parse "$@"
	shift "$parsed"
fi
[ $# -gt 0 ] || die 'expected a command; see `fcvm exec --help`'
eval "become \"\$bin/fcvm-ctl\" exec $passed -- \"\$@\""
