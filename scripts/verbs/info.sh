usage="Usage: fcvm info [-f TEMPLATE]
Describe the host and the store.

  -f, --format TEMPLATE       Print json, or fill in a template; see fcvm-format(7)"

option() { format_option; }

parse "$@"
need_operands 0 0 'no operand'
hand_over fcvm-ctl info
