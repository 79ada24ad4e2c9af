*-i*, *--interactive*
	Pass standard input on. Otherwise the process reads nothing.

*-t*, *--tty*
	Give the process a terminal, which merges its standard error into its output and
	follows the size of the caller's. With *-i*, standard input must be a terminal. It
	is in raw mode meanwhile, and Ctrl-P Ctrl-Q detaches and leaves the process running.

*-e*, *--env* _NAME_[=_VALUE_]
	Set a variable. A bare name passes on the caller's value, if there is one. Commas are part of the
	value. Only *fcvm podman run*, the Rust fcvm's spelling, splits an *--env* at commas, and only if
	every piece is _NAME_=_VALUE_.

*--env-file* _FILE_
	Read variables, one a line, with no quoting or expansion. Lines that start with
	"#" are comments. It is UTF-8, with LF or CRLF at the ends of lines, and perhaps a byte order mark.
	The file overrides the image, and *-e* overrides the file.

*-u*, *--user* _USER_[:_GROUP_]
	Run as this user: a number, or a name in the container's _/etc/passwd_.

*-w*, *--workdir* _DIR_
	Run in this directory.

A command and its environment may take 4 MiB together.
