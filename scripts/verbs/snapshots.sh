usage="Usage: fcvm snapshots [OPTION...]
List snapshots.

      --cache                 List those that fcvm took by itself
  -q, --quiet                 Print only their tags
      --json                  Print an array of their records"

option() { if [ "$flag" = --cache ]; then pass --cache; else listing_option; fi; }

parse "$@"
need_operands 0 0 'no operand'
hand_over fcvm-ctl snapshot-list
