# shellcheck source=scripts/lib/vm.sh
. "$libexec/lib/vm.sh"

usage="Usage: fcvm boot --kernel FILE [OPTION...]
Start a kernel with no agent and no container, on its serial console.

$vm_usage
      --disk FILE[:ro]        Give it this disk; the first is /dev/vda in Linux"

has_kernel=

option() {
	case $flag in
	--kernel) vm_option && has_kernel=yes ;;
	--disk) pass_value --drive ;;
	*) start_option ;;
	esac
}

parse "$@"
need_operands 0 0 'no operand: the file goes after --kernel'
[ "$has_kernel" ] || die 'expected --kernel FILE; see `fcvm boot --help`'
pass --bare
set --
start_vm "$@"
