# shellcheck source=scripts/lib/vm.sh
. "$libexec/lib/vm.sh"

usage="Usage: fcvm snapshot run (--snapshot TAG | --pid SERVER) [OPTION...]
Start a clone of a snapshot.

      --snapshot TAG          The snapshot
      --pid SERVER            The one that this \`fcvm snapshot serve\` serves
$vm_usage"

has_snapshot=

pass_source() { pass_value "$1" && pass_to for_network "$1" "$value" && has_snapshot=yes; }

option() {
	case $flag in
	--snapshot) pass_source --snapshot ;;
	--pid) pass_source --server ;;
	*) start_option ;;
	esac
}

parse "$@"
need_operands 0 0 'no operand: the tag goes after --snapshot'
[ "$has_snapshot" ] || die 'expected --snapshot TAG; `fcvm snapshots` lists them'
set --
start_vm "$@"
