# `fcvm __complete WORD...`, on which the completions of all shells rest. fcvm(1) describes its output.

# shellcheck source=scripts/lib/verbs.sh
. "$libexec/lib/verbs.sh"
# shellcheck source=scripts/lib/candidates.sh
. "$libexec/lib/candidates.sh"

# offer WORD [LEAD]: answers with the candidates that fit the word, of which LEAD comes before them.
# A shell may insert them unquoted, so one that it could misread is dropped.
offer() {
	LC_ALL=C word=$1 lead=${2-} awk -F '\t' '
		/^<(files|directories)>$/ { paths = substr($0, 2, length($0) - 2); next }
		$1 ~ "^[-A-Za-z0-9_.:/=]+$" && substr(ENVIRON["lead"] $1, 1, length(ENVIRON["word"])) == ENVIRON["word"] "" {
			fitting = fitting "\n" ENVIRON["lead"] $0
		}
		END { print (paths ? paths " " ENVIRON["lead"] : "words") fitting }'
}

# Sets $verb to its script's name, whatever the spelling, and $flags to the output of flags.awk.
learn_verb() {
	help=$("$self" "$@" --help) || return
	verb=$(printf '%s\n' "$help" | sed -n '1s/^Usage: fcvm \([a-z][a-z ]*[a-z]\) .*/\1/p' | tr ' ' -)
	flags=$(printf '%s\n' "$help" | awk -f "$libexec/lib/flags.awk")
	[ "$verb" ]
}

# Succeeds if the flag $1 takes a value, and sets $flag and $value_name.
takes_value() {
	while read -r flag value_name _; do
		if [ "$flag" = "$1" ] && [ "$value_name" != - ]; then return; fi
	done <<-END
		$flags
	END
	return 1
}

# The same, if the word $1 leaves a flag's value to the next word. In -itw that is the last letter.
awaits_value() {
	case $1 in
	--*) takes_value "$1" ;;
	*)
		letters=${1#-}
		while rest=${letters#?} && [ "$rest" ]; do
			if takes_value "-${letters%"$rest"}"; then return 1; fi
			letters=$rest
		done
		takes_value "-$letters"
		;;
	esac
}

# Reads the words before the last as `parse` would. Sets $current to the last, $position to the
# number that it has as an operand, $is_value, and $options_ended.
read_arguments() {
	position=1 is_value='' options_ended=''
	while [ $# -gt 1 ]; do
		case $options_ended$is_value$1 in
		--) options_ended=yes ;;
		-?*)
			if awaits_value "$1"; then is_value=yes; fi
			case $verb:${1%%=*} in
			exec:--name | exec:--pid | fork:--pid | snapshot-create:--name | snapshot-create:--pid) position=2 ;;
			esac
			;;
		*) if [ "$is_value" ]; then is_value=; else position=$((position + 1)); fi ;;
		esac
		# The rest is a command for the guest.
		case $verb:$position in run:2 | exec:3) options_ended=yes ;; esac
		shift
	done
	current=$1
}

complete_argument() {
	read_arguments "$@"
	case $is_value:$options_ended:$current in
	yes:*) value_candidates "$verb" "$flag" "$value_name" | offer "$current" ;;
	::--*=*)
		if takes_value "${current%%=*}"; then
			value_candidates "$verb" "$flag" "$value_name" | offer "$current" "$flag="
		else
			describe_flags | offer "$current"
		fi
		;;
	::-*) describe_flags | offer "$current" ;;
	*) operand_candidates "$verb" "$position" | offer "$current" ;;
	esac
}

describe_flags() { printf '%s\n' "$flags" | awk '{ flag = $1; sub(/^[^ ]+ [^ ]+ /, ""); print flag "\t" $0 }'; }

complete_line() {
	# A message would land in the middle of the user's line.
	exec 2>/dev/null
	group='' wants_help=''
	if [ $# -gt 1 ] && [ "$1" = help ]; then wants_help=yes && shift; fi
	if [ $# -gt 1 ] && is_group "$1"; then group=$1 && shift; fi
	if [ $# -le 1 ]; then
		case ${1-} in
		-*) words --help --version ;;
		*) list_verbs "$group" ;;
		esac | offer "${1-}"
	elif [ ! "$wants_help" ] && learn_verb ${group:+"$group"} "$1"; then
		shift
		complete_argument "$@"
	else
		echo words
	fi
}
