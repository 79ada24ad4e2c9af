usage="Usage: fcvm save [-o FILE] IMAGE...
Write images as an archive that fcvm, Podman and Docker load.

  -o, --output FILE           Write this file, not standard output"

option() {
	case $flag in
	-o | --output) pass_value --output ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 1 '' 'an image'
hand_over fcvm-image save
