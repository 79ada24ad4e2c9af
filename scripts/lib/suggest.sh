# Refusing an unknown verb, with the nearest known ones.

# shellcheck source=scripts/lib/verbs.sh
. "$libexec/lib/verbs.sh"
# shellcheck source=scripts/lib/refuse.sh
. "$libexec/lib/refuse.sh"

# suggest GROUP WORD: dies if a verb of the group is near the word.
suggest() {
	nearest=$(list_verbs "$1" | LC_ALL=C typed=$2 awk -v group="${1:+$1 }" -f "$libexec/lib/nearest.awk")
	[ ! "$nearest" ] || die "unknown verb \"$2\"; did you mean $nearest?"
}

refuse_verb() {
	refuse_dockers_verb "$@"
	if is_group "$1"; then suggest "$1" "${2-}"; else suggest '' "$1"; fi
	case $1 in
	snapshot) die 'snapshot needs create, run, serve, verify, export, import or rm; see `fcvm --help`' ;;
	volume) die 'volume needs create, ls, inspect, rm or prune; see `fcvm --help`' ;;
	network) die 'network needs create, ls, inspect, rm or prune; see `fcvm --help`' ;;
	system) die 'system needs df, events, info or prune; see `fcvm --help`' ;;
	*) die "unknown verb \"$1\"; see \`fcvm --help\`" ;;
	esac
}
