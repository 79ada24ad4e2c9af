usage="Usage: fcvm image inspect [-f TEMPLATE] IMAGE...
Describe images as a JSON array.

  -f, --format TEMPLATE       Print json, or fill in a template; see fcvm-format(7)"

option() { format_option; }

parse "$@"
need_operands 1 '' 'an image'
hand_over fcvm-image inspect
