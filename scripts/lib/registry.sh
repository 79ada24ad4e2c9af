# The options of the verbs that push images, and move snapshots through a registry.

registry_usage='      --authfile FILE         Take registry logins from this file alone
      --cert-dir DIR          Trust the certificates in this directory
      --tls-verify=false      Accept any certificate, and plain HTTP
  -q, --quiet                 Show no progress'

# registry_option_to LIST
registry_option_to() {
	case $flag in
	--authfile | --cert-dir) pass_value_to "$1" "$flag" ;;
	--tls-verify) pass_switch_to "$1" --tls-verify ;;
	-q | --quiet) pass_to "$1" --quiet ;;
	*) return 1 ;;
	esac
}
