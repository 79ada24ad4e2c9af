usage="Usage: fcvm inspect [-f TEMPLATE] VM...
Print VMs' records as a JSON array.

  -f, --format TEMPLATE       Print a line for each: json, or text with {{.Field}}s"

option() { { [ "$flag" = -f ] || [ "$flag" = --format ]; } && pass_value --format; }

parse "$@"
need_operands 1 '' 'a VM'
hand_over fcvm-ctl inspect
