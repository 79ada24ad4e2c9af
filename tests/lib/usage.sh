# Helpers for tests of `system df` and the prunes.

du_bytes() { du -sB1 "${1:-$FCVM_BASE_DIR}" | cut -f 1; }

# df_row TYPE JQ-FILTER
df_row() { fcvm system df --json | jq -c ".summary[] | select(.type == \"$1\") | $2"; }

# df_object TYPE TITLE JQ-FILTER
df_object() { fcvm system df -v --json | jq -c ".objects[] | select(.type == \"$1\" and .title == \"$2\") | $3"; }

# is_near ACTUAL EXPECTED MARGIN
is_near() { at_least "$1" $(($2 - $3)) && at_most "$1" $(($2 + $3)); }

# The total in the file out, which is rounded, is that many bytes.
has_reclaimed() {
	is_near "$(sed -n 's/^Total reclaimed space: //p' out | tr -d ' B' | numfmt --from=auto)" "$1" $(($1 / 100 + 60000))
}

vm_names() { fcvm ls -a --format '{{.Names}}' | sort | xargs; }
volume_names() { fcvm volume ls -q | xargs; }

# answer TEXT SHELL-COMMAND COMMAND...: runs the second while the third waits for that answer on a terminal.
answer() {
	answer_text=$1 meanwhile=$2
	shift 2
	exits 0 python3 "$tests/tools/terminal.py" 'expect:[y/N]' "run:$meanwhile" "send:$answer_text" -- "$@"
}
