usage="Usage: fcvm login [OPTION...] [REGISTRY]
Check a login with a registry, by default Docker Hub, and store it for pulls.

  -u, --username NAME         Log in as this user
      --password-stdin        Read the password from standard input
  -p, --password PASSWORD     Or give it here, where other users can see it
      --authfile FILE         Store it in this file
      --cert-dir DIR          Trust the certificates in this directory
      --tls-verify=false      Accept any certificate, and plain HTTP"

option() {
	case $flag in
	-u | --username) pass_value --username ;;
	-p | --password) pass_value --password ;;
	--authfile | --cert-dir) pass_value "$flag" ;;
	--password-stdin | --tls-verify) pass_switch_to passed "$flag" ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 0 1 'at most one registry'
hand_over fcvm-image login
