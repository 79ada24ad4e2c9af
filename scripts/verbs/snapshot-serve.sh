usage="Usage: fcvm snapshot serve TAG [OPTION...]
Serve a snapshot's memory to clones, until stopped. Print the server's process id when it is ready.

      --memory shared|uffd    As a file that clones share (the default), or through userfaultfd
      --pool COUNT            Keep this many clones restored, for \`fcvm snapshot run --pid\` to claim"

has_pool=''

option() {
	case $flag in
	--memory) pass_value "$flag" ;;
	--pool) pass_value "$flag" && has_pool=yes ;;
	*) return 1 ;;
	esac
}

parse "$@"
need_operands 1 1 'a tag'
eval "pass --snapshot $operands"
operands=
if [ "$has_pool" ]; then eval "become \"\$bin/fcvm-pool\" serve $passed"; fi
hand_over fcvm-uffd
