usage="Usage: fcvm snapshots [OPTION...]
List snapshots.

  -q, --quiet                 Print only their tags
      --json                  Print an array of their records"

option() { listing_option; }

parse "$@"
need_operands 0 0 'no operand'
hand_over fcvm-ctl snapshot-list
