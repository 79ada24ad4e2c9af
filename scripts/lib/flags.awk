# Reads a verb's --help, and prints "FLAG VALUE MEANING" for each flag. A switch's VALUE is "-".

function print_flags(meaning,    i) {
	sub(/^ +/, "", meaning)
	for (i = 1; i <= count; i++)
		print flags[i], value, meaning
	count = 0
}

# After long flags, the meaning has a line of its own.
count { print_flags($0) }

match($0, /^ +-[^ ,]+(, -[^ ,]+)*/) {
	count = split(substr($0, 1, RLENGTH), flags, ",")
	for (i = 1; i <= count; i++)
		sub(/^ +/, "", flags[i])
	$0 = substr($0, RLENGTH + 1)
	value = /^ [^ ]/ ? $1 : "-"
	sub(/^ [^ ]+/, "")
	if (NF)
		print_flags($0)
}

END {
	print "--help - Print the options"
	print "--version - Print the release"
}
