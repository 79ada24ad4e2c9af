usage="Usage: fcvm inspect [OPTION...] VM...
Print VMs' records as a JSON array.

  -f, --format TEMPLATE       Print json, or fill in a template; see fcvm-format(7)
      --type container|image|volume|network
                              Inspect that kind of object"

kind=''

option() {
	case $flag in
	--type) take_value && kind=$value ;;
	*) format_option ;;
	esac
}

parse "$@"
need_operands 1 '' 'a VM'
eval "set -- $operands"
if [ ! "$kind" ] && "$bin/fcvm-ctl" has-image -- "$1" 2>/dev/null &&
	! "$bin/fcvm-ctl" inspect -- "$1" >/dev/null 2>&1; then kind=image; fi
case $kind in
'' | container) hand_over fcvm-ctl inspect ;;
image) hand_over fcvm-image inspect ;;
volume | network) pass --json && hand_over fcvm-ctl "$kind-list" ;;
*) die "--type: \"$kind\" is not container, image, volume or network" ;;
esac
