# Saying why a verb or a flag of Docker's is missing.

# find_reason VERB FLAG: sets $reason. With an empty FLAG, it is the verb's own.
find_reason() {
	case $1$2 in *' '*) return 1 ;; esac
	while IFS='|' read -r refused_verbs refused_flags reason; do
		case " $refused_verbs " in
		' #'* | '  ') ;;
		*" $1 "*) case " $refused_flags " in *" $2 "*) return ;; esac ;;
		esac
	done <"$libexec/lib/refusals"
	return 1
}

# refuse_flag VERB FLAG
refuse_flag() {
	! find_reason "$1" "$2" || die "$2 is not supported: $reason"
	die "unknown option $2; see \`fcvm $(echo "$1" | tr - ' ') --help\`"
}

# Dies if the words start with one of Docker's verbs, or one of the flags that it takes before a verb.
refuse_dockers_verb() {
	case $1 in
	-*) ! find_reason fcvm "${1%%=*}" || die "${1%%=*} is not supported: $reason" ;;
	image) ! find_reason "${2-}" '' || die "image $2 is not supported: $reason" ;;
	network | volume | system) ! find_reason "$1-${2-}" '' || die "$1 $2 is not supported: $reason" ;;
	*) ! find_reason "$1" '' || die "$1 is not supported: $reason" ;;
	esac
}
