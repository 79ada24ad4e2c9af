usage="Usage: fcvm snapshot serve TAG [--memory shared|uffd]
Serve a snapshot's memory to clones, until stopped. Print the server's process id when it is ready.

      --memory shared|uffd    As a file that clones share (the default), or through userfaultfd"

option() { [ "$flag" = --memory ] && pass_value --memory; }

parse "$@"
need_operands 1 1 'a tag'
eval "pass --snapshot $operands"
operands=
hand_over fcvm-uffd
