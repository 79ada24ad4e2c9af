# Reading a verb's command line, and building the plumbing's.
#
# A verb sets $usage and defines `option`, which acts on $flag and fails for one that it does not
# know. It then calls `parse "$@"`. Words are kept in numbered variables, and lists hold references
# to those, so `eval` never sees a user's text.

die() {
	printf 'fcvm: %s' "$1" | LC_ALL=C tr '\000-\037\177' '?' >&2
	echo >&2
	exit 125
}

show_usage() {
	printf '%s\n' "$usage"
	exit
}

show_version() {
	echo "fcvm $version"
	exit
}

word_count=0
passed=   # for the plumbing
operands= # the user's
operand_count=0
last_operand=

# Sets $reference to something that expands to the word $1.
remember() {
	word_count=$((word_count + 1))
	eval "word_$word_count=\$1"
	reference=" \"\$word_$word_count\""
}

# pass_to LIST WORD...
pass_to() {
	list_name=$1
	shift
	for word; do
		remember "$word"
		eval "$list_name=\$$list_name\$reference"
	done
}

pass() { pass_to passed "$@"; }

# Sets $value to the value of $flag.
take_value() {
	if [ "$has_attached" ]; then
		value=$attached has_attached=''
	elif [ "$has_next" ]; then
		value=$next took_next=yes
	else
		die "$flag needs a value"
	fi
}

# Succeeds for a bare $flag and for =true, and fails for =false.
take_boolean() {
	[ "$has_attached" ] || return 0
	take_value
	[ "$value" = true ] || [ "$value" = false ] || die "$flag takes true or false"
	[ "$value" = true ]
}

# pass_value_to LIST OPTION
pass_value_to() {
	take_value
	pass_to "$1" "$2" "$value"
}

pass_value() { pass_value_to passed "$1"; }

# pass_switch_to LIST OPTION: sets $switch to what it passes. What is attached to a letter is further letters.
pass_switch_to() {
	if [ "$is_among_letters" ] || take_boolean; then switch=$2; else switch=$2=false; fi
	pass_to "$1" "$switch"
}

refuse_unknown_flag() {
	# shellcheck source=scripts/lib/refuse.sh
	. "$libexec/lib/refuse.sh"
	refuse_flag "$@"
}

take_flag() {
	if [ "$flag" = --help ]; then show_usage; fi
	if [ "$flag" = --version ]; then show_version; fi
	option || refuse_unknown_flag "$verb" "$flag"
}

take_long() {
	flag=${1%%=*} attached=${1#*=} has_attached='' is_among_letters=''
	if [ "$flag" != "$1" ]; then has_attached=yes; fi
	# A trial in a subshell shows whether this is a switch, which =false leaves off.
	if [ "$attached" = false ] && (take_flag && [ "$has_attached" ]) >/dev/null 2>&1; then return; fi
	take_flag
	if [ "$has_attached" ] && [ "$attached" != true ]; then die "$flag takes true or false"; fi
}

# Several letters may share a dash, and the last may have its value attached: -it, -eA=1, -e=A=1.
take_short() {
	letters=${1#-} is_among_letters=yes
	while [ "$letters" ]; do
		rest=${letters#?}
		flag=-${letters%"$rest"} attached=${rest#=} has_attached=${rest:+yes}
		take_flag
		letters=${has_attached:+$rest}
	done
}

# Options end at "--", or at operand number $last_operand if that is set: what follows is a command.
# Sets $parsed to the number of arguments that came before that.
parse() {
	parsed=0 options_ended=''
	while [ $# -gt 0 ]; do
		has_next=${2+yes} next=${2-} took_next=''
		case $options_ended$1 in
		--) options_ended=yes ;;
		--* | -?=*) take_long "$1" ;;
		-?*) take_short "$1" ;;
		*)
			if [ "$last_operand" = 0 ]; then return; fi
			remember "$1"
			operands=$operands$reference operand_count=$((operand_count + 1))
			;;
		esac
		shift
		parsed=$((parsed + 1))
		if [ "$took_next" ]; then shift && parsed=$((parsed + 1)); fi
		if [ "$operand_count" -gt 0 ] && [ "$operand_count" = "$last_operand" ]; then return; fi
	done
}

# need_operands MIN MAX WHAT
need_operands() {
	if [ "$operand_count" -lt "$1" ] || [ "$operand_count" -gt "${2:-$operand_count}" ]; then
		die "expected $3; see \`fcvm $(echo "$verb" | tr - ' ') --help\`"
	fi
}

# Becomes a program, with the environment that the caller gave.
become() {
	eval "$fcvm_caller_environment"
	exec "$@"
}

# Becomes PROGRAM [COMMAND], with the passed options and the operands.
hand_over() {
	eval "exec \"\$bin/\$1\" ${2-} $passed -- $operands"
}

listing_option() {
	case $flag in
	-q | --quiet) pass --quiet ;;
	--json) pass --json ;;
	*) return 1 ;;
	esac
}

format_option() { { [ "$flag" = -f ] || [ "$flag" = --format ]; } && pass_value --format; }
