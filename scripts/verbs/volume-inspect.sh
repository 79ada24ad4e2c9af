usage="Usage: fcvm volume inspect NAME...
Print an array of the records of named volumes."

option() { return 1; }

parse "$@"
need_operands 1 '' 'a name'
pass --json
hand_over fcvm-ctl volume-list
