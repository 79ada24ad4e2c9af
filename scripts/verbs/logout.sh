usage="Usage: fcvm logout [--authfile FILE] [REGISTRY]
Forget the login for a registry, by default Docker Hub.

      --authfile FILE         Remove it from this file alone"

option() {
	case $flag in
	--authfile) pass_value "$flag" ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 0 1 'at most one registry'
hand_over fcvm-image logout
