usage="Usage: fcvm inspect VM...
Print VMs' records as a JSON array."

option() { return 1; }

parse "$@"
need_operands 1 '' 'a VM'
hand_over fcvm-ctl inspect
