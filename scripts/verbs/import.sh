usage="Usage: fcvm import [OPTION...] (FILE | -) [IMAGE]
Make an image from a tar of a root file system, and print its id.

  -c, --change INSTRUCTION    Apply a line of a Dockerfile, such as CMD or ENV
  -m, --message TEXT          A comment for the image's history"

option() {
	case $flag in
	-c | --change) pass_value --change ;;
	-m | --message) pass_value --message ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 1 2 'a file, and a name for the image'
eval "set -- $operands"
if [ $# -gt 1 ]; then pass --name "$2"; fi
operands=
pass_to operands "$1"
hand_over fcvm-image import
