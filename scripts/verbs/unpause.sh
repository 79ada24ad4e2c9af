usage="Usage: fcvm unpause VM...
Let paused containers go on."

option() { return 1; }

parse "$@"
need_operands 1 '' 'a VM'
hand_over fcvm-ctl unpause
