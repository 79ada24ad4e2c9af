# shellcheck source=scripts/lib/registry.sh
. "$libexec/lib/registry.sh"

usage="Usage: fcvm snapshot push [OPTION...] TAG REFERENCE
Send a snapshot to a registry, and print its digest.

      --with-environment      Push it though its VM was given variables
      --add                   Keep what the reference has for other VMMs and CPUs
      --no-trial              Run no clone to record a working set
$registry_usage"

option() {
	case $flag in
	--with-environment | --add | --no-trial) pass "$flag" ;;
	*) registry_option_to passed ;;
	esac
}

parse "$@"
need_operands 2 2 'a tag and a reference'
hand_over fcvm-image snapshot-push
