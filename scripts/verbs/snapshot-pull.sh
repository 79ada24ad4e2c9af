# shellcheck source=scripts/lib/registry.sh
. "$libexec/lib/registry.sh"

usage="Usage: fcvm snapshot pull [OPTION...] REFERENCE
Add a snapshot from a registry, and print its tag.

      --tag TAG               Give it this name
      --vmm firecracker|qemu  Take the one for this VMM
      --cold                  Take it though its memory cannot be restored here
$registry_usage"

option() {
	case $flag in
	--tag | --vmm) pass_value "$flag" ;;
	--cold) pass --cold ;;
	*) registry_option_to passed ;;
	esac
}

parse "$@"
need_operands 1 1 'a reference'
hand_over fcvm-image snapshot-pull
