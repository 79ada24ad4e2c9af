usage="Usage: fcvm network inspect [-f TEMPLATE] NAME...
Print an array of the records of named networks.

  -f, --format TEMPLATE       Print json, or fill in a template; see fcvm-format(7)"

option() { format_option; }

parse "$@"
need_operands 1 '' 'a name'
pass --json
hand_over fcvm-ctl network-list
