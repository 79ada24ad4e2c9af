usage="Usage: fcvm images [OPTION...]
List images.

  -q, --quiet                 Print only their ids
      --json                  Print an array of their records"

option() { listing_option; }

parse "$@"
need_operands 0 0 'no operand'
hand_over fcvm-image list
