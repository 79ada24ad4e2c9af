usage="Usage: fcvm volume ls [OPTION...]
List named volumes.

  -q, --quiet                 Print only their names
      --json                  Print an array of their records"

option() { listing_option; }

parse "$@"
need_operands 0 0 'no operand'
hand_over fcvm-ctl volume-list
