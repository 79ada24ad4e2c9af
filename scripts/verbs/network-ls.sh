usage="Usage: fcvm network ls [OPTION...]
List named networks.

  -q, --quiet                 Print only their names
      --json                  Print an array of their records"

option() { listing_option; }

parse "$@"
need_operands 0 0 'no operand'
hand_over fcvm-ctl network-list
