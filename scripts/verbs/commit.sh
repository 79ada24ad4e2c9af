usage="Usage: fcvm commit [OPTION...] VM [IMAGE]
Make an image from a container's files and settings, and print its id.

  -a, --author NAME           The image's author
  -c, --change INSTRUCTION    Apply a line of a Dockerfile, such as CMD or ENV
  -m, --message TEXT          A comment for the image's history"

option() {
	case $flag in
	-a | --author) pass_value --author ;;
	-c | --change) pass_value --change ;;
	-m | --message) pass_value --message ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 1 2 'a VM, and a name for the image'
hand_over fcvm-image commit
