usage="Usage: fcvm rmi IMAGE...
Remove images. VMs and snapshots keep what they use.

  -f, --force                 Accepted for Docker's sake; nothing needs forcing"

option() { [ "$flag" = -f ] || [ "$flag" = --force ]; }

parse "$@"
need_operands 1 '' 'an image'
hand_over fcvm-image remove
