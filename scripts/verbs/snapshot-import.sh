usage="Usage: fcvm snapshot import [-i FILE] [--tag TAG]
Add a snapshot that \`fcvm snapshot export\` wrote, and print its tag.

  -i, --input FILE            Read this file, not standard input
      --tag TAG               Give it this name, not the one that it had"

option() {
	case $flag in
	-i | --input) pass_value --input ;;
	--tag) pass_value --tag ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 0 0 'no operand: a file goes after -i, and a tag after --tag'
hand_over fcvm-ctl snapshot-import
