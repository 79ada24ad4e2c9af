usage="Usage: fcvm wait VM...
Wait for VMs to end, and print their exit statuses."

option() { return 1; }

parse "$@"
need_operands 1 '' 'a VM'
hand_over fcvm-ctl wait
