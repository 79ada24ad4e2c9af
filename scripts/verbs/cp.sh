usage="Usage: fcvm cp [OPTION...] (VM:PATH (PATH | -) | (PATH | -) VM:PATH)
Copy files out of or into a container. - is a tar stream.

  -a, --archive               Keep the files' owners
  -L, --follow-link           If the source is a symbolic link, copy what it leads to
  -q, --quiet                 Accepted for Docker's sake; it shows no progress"

option() {
	case $flag in
	-a | --archive) pass --archive ;;
	-L | --follow-link) pass --follow-link ;;
	-q | --quiet) ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 2 2 'a source and a target'
hand_over fcvm-cp
