usage="Usage: fcvm snapshot rm TAG...
Remove snapshots. Their clones carry on."

option() { return 1; }

parse "$@"
need_operands 1 '' 'a tag'
hand_over fcvm-ctl snapshot-remove
