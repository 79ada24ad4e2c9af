# shellcheck source=scripts/lib/vm.sh
. "$libexec/lib/vm.sh"

usage="Usage: fcvm snapshot run --snapshot TAG [OPTION...]
Start a clone of a snapshot.

      --snapshot TAG          The snapshot
      --exec STRING           Run this command in the clone, and end it then
$vm_usage"

has_snapshot=

option() {
	case $flag in
	--snapshot) pass_value --snapshot && pass_to_network --snapshot "$value" && has_snapshot=yes ;;
	--exec) pass_value --command-line ;;
	*) vm_option ;;
	esac
}

parse "$@"
need_operands 0 0 'no operand: the tag goes after --snapshot'
[ "$has_snapshot" ] || die 'expected --snapshot TAG; `fcvm snapshots` lists them'
set --
start_vm "$@"
