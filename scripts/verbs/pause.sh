usage="Usage: fcvm pause VM...
Freeze all processes of containers."

option() { return 1; }

parse "$@"
need_operands 1 '' 'a VM'
hand_over fcvm-ctl pause
