usage="Usage: fcvm volume create [OPTION...] NAME...
Make named volumes, unless they exist.

  -d, --driver local|disk     A directory of the host (the default), or a disk
      --size SIZE             The size of a disk (default: 16g)
  -o, --opt size=SIZE         The same
      --label KEY[=VALUE]     Add a label to the volume's record"

option() {
	case $flag in
	-d | --driver) pass_value --driver ;;
	--size | --label) pass_value "$flag" ;;
	-o | --opt)
		take_value
		[ "${value#size=}" != "$value" ] || die "$flag takes only size=SIZE"
		pass --size "${value#size=}"
		;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 1 '' 'a name'
hand_over fcvm-ctl volume-create
