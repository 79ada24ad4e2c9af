usage="Usage: fcvm rename VM NAME
Give a VM another name."

option() { return 1; }

parse "$@"
need_operands 2 2 'a VM and its new name'
hand_over fcvm-ctl rename
