usage="Usage: fcvm stats [OPTION...] [VM...]
Show containers' use of CPU and memory, every second.

      --no-stream             Print once
      --json                  Print an array of objects"

option() {
	case $flag in
	--no-stream | --json) pass "$flag" ;;
	*) return 1 ;;
	esac
}

parse "$@"
hand_over fcvm-ctl stats
