usage="Usage: fcvm network inspect NAME...
Print an array of the records of named networks."

option() { return 1; }

parse "$@"
need_operands 1 '' 'a name'
pass --json
hand_over fcvm-ctl network-list
