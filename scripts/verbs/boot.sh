# shellcheck source=scripts/lib/vm.sh
. "$libexec/lib/vm.sh"

usage="Usage: fcvm boot --kernel FILE [OPTION...]
Start a kernel with no agent and no container, on its serial console.

      --kernel FILE           Linux, or any kernel with a PVH entry
      --initrd FILE           Its initial RAM disk
      --disk FILE[:ro]        Give it this disk; the first is /dev/vda in Linux
      --append ARGUMENTS      Add these to its command line
$machine_usage
$start_usage
$profile_usage
  -i, --interactive           Pass standard input on to the console
  -t, --tty                   With -i, make the terminal raw
$reach_usage"

has_kernel=

option() {
	case $flag in
	--kernel) pass_value --kernel && has_kernel=yes ;;
	--initrd | --append | --boot-profile) pass_value "$flag" ;;
	--disk) pass_value --drive ;;
	-i | --interactive | -t | --tty) process_option ;;
	*) machine_option || start_option || reach_option ;;
	esac
}

parse "$@"
need_operands 0 0 'no operand: the file goes after --kernel'
[ "$has_kernel" ] || die 'expected --kernel FILE; see `fcvm boot --help`'
pass --bare
set --
start_vm "$@"
