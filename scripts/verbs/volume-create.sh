usage="Usage: fcvm volume create NAME...
Make named volumes, unless they exist."

option() { return 1; }

parse "$@"
need_operands 1 '' 'a name'
hand_over fcvm-ctl volume-create
