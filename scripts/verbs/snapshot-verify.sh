usage="Usage: fcvm snapshot verify TAG...
Read snapshots through, and print the tags of those that are whole."

option() { return 1; }

parse "$@"
need_operands 1 '' 'a tag'
hand_over fcvm-ctl snapshot-verify
