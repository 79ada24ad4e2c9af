usage="Usage: fcvm tag IMAGE NAME
Give an image another name."

option() { return 1; }

parse "$@"
need_operands 2 2 'an image and its new name'
hand_over fcvm-image tag
