usage="Usage: fcvm import (FILE | -) [IMAGE]
Make an image from a tar of a root file system, and print its id."

option() { return 1; }

parse "$@"
need_operands 1 2 'a file, and a name for the image'
eval "set -- $operands"
exec "$bin/fcvm-image" import ${2+--name "$2"} -- "$1"
