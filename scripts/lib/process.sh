# The options of a process, which run, exec and snapshot run share.

process_usage='  -i, --interactive           Pass standard input on
  -t, --tty                   Give the process a terminal
  -e, --env NAME[=VALUE]      Set a variable, or pass on your own
      --env-file FILE         Read variables, one a line
  -u, --user USER[:GROUP]     Run as this user
  -w, --workdir DIR           Run in this directory'

process_option() {
	case $flag in
	-i | --interactive) pass --interactive ;;
	-t | --tty) pass --tty ;;
	-e) pass_value --env ;;
	--env) pass_value "$long_env_option" ;;
	--env-file) pass_value --env-file ;;
	-u | --user) pass_value --user ;;
	-w | --workdir) pass_value --workdir ;;
	*) return 1 ;;
	esac
}
