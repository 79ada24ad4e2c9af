usage="Usage: fcvm load [-i FILE]
Add the images in an OCI or Docker archive, compressed or not.

  -i, --input FILE            Read this, not standard input
  -q, --quiet                 Accepted for Docker's sake; it shows no progress"

input=-

option() {
	case $flag in
	-i | --input) take_value && input=$value ;;
	-q | --quiet) ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 0 0 'no operand: the archive goes after -i'
exec "$bin/fcvm-image" load -- "$input"
