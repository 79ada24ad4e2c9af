# docs/docker.md, held to the code.

# rows HEADING: the rows of that section's table, as cells between bars, without quotes or commas in the lists.
rows() {
	awk -F ' *[|] *' -v wanted="## $1" '
		/^## / { is_inside = $0 == wanted }
		is_inside && /^[|] `/ {
			for (i = 2; i < NF - 2; i++) gsub(/`/, "", $i)
			for (i = 2; i < NF; i++) printf "%s%s", $i, i < NF - 1 ? "|" : "\n"
		}' "$fixtures/docs/docker.md"
}

items() { printf '%s\n' "$1" | sed 's/, /\n/g'; }
flags_in_help() { fcvm "$@" --help | awk -f "$TEST_PREFIX/libexec/fcvm/lib/flags.awk" | cut -d ' ' -f 1; }

# is_refused REASON WORD...
is_refused() {
	reason=$1
	shift
	exits 125 fcvm "$@" </dev/null
	contains "$(cat err)" "is not supported: $reason"
}

# check_flags VERB FLAGS STATE NOTE: adds what does not work to the file missing.
# shellcheck disable=SC2086 # a verb may be two words
check_flags() {
	for flag in $(items "$2"); do
		case $3 in
		same | different) flags_in_help $1 | grep -qx -- "$flag" || echo "$1 $flag" >>missing ;;
		refused) is_refused "$4" $1 "$flag" ;;
		*) fail "$1 $flag is \"$3\"" ;;
		esac
	done
}

test_verbs_work_or_are_refused_as_listed() {
	rows Verbs >table
	at_least "$(wc -l <table)" 20
	while IFS='|' read -r verbs state note; do
		items "$verbs" >list
		# shellcheck disable=SC2086
		while read -r verb; do
			if [ "$state" = refused ]; then is_refused "$note" $verb; else exits 0 fcvm $verb --help; fi
		done <list
	done <table
}

test_flags_of_run_work_or_are_refused_as_listed() {
	rows 'The flags of `run`' >table
	: >missing
	while IFS='|' read -r flags state note; do check_flags run "$flags" "$state" "$note"; done <table
	equal "$(cut -d '|' -f 1 table | grep -oE -- '--[a-z0-9-]+' | sort -u | wc -l)" 104
	at_least "$(grep -v '|refused|' table | cut -d '|' -f 1 | grep -oE -- '--[a-z0-9-]+' | wc -l)" 70
	equal "$(xargs <missing)" ''
}

test_other_flags_work_or_are_refused_as_listed() {
	rows 'The flags of the other verbs' >table
	at_least "$(wc -l <table)" 50
	: >missing
	while IFS='|' read -r verb flags state note; do
		check_flags "${verb#docker}" "$flags" "$state" "$note"
	done <table
	equal "$(xargs <missing)" ''
}

test_page_has_every_reason() {
	sed -n 's/^[^#].*|//p' "$TEST_PREFIX/libexec/fcvm/lib/refusals" >reasons
	while read -r reason; do grep -qF -- "| $reason |" "$fixtures/docs/docker.md" || fail "the page lacks: $reason"; done <reasons
}
