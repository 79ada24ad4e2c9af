# The words that can stand as a verb, for completions and suggestions.

is_group() {
	case $1 in
	snapshot | volume | network | image | container | system | podman) ;;
	*) return 1 ;;
	esac
}

# Prints the names of the scripts that start with $1, without that.
scripts_after() {
	for script in "$libexec/verbs/$1"*.sh; do
		script=${script##*/"$1"}
		case $script in
		*-*) ;;
		*) echo "${script%.sh}" ;;
		esac
	done
}

# Prints the verbs that may follow the group $1, or for '' the program's name.
list_verbs() {
	case $1 in
	'') scripts_after '' && printf '%s\n' ps snapshot volume network image container system help version ;;
	snapshot) scripts_after snapshot- && printf '%s\n' ls list ;;
	volume) scripts_after volume- && echo list ;;
	network) scripts_after network- && echo list ;;
	system) scripts_after system- && printf '%s\n' events info ;;
	image) printf '%s\n' import inspect list load ls prune pull push rm save tag ;;
	container)
		printf '%s\n' attach commit cp create exec export fork inspect kill logs ls pause port prune ps rename \
			restart rm run start stats stop suspend top unpause update wait
		;;
	podman) echo run ;;
	esac
}
