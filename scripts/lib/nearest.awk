# Reads verbs, and prints the commands of those that are nearest to $typed, if any is near.

function min(a, b) { return a < b ? a : b }

# The number of letters to add, drop, replace, or swap with the next.
function distance(a, b,    d, i, j) {
	for (i = 0; i <= length(a); i++)
		d[i, 0] = i
	for (j = 0; j <= length(b); j++)
		d[0, j] = j
	for (i = 1; i <= length(a); i++)
		for (j = 1; j <= length(b); j++) {
			d[i, j] = min(d[i - 1, j], d[i, j - 1]) + 1
			d[i, j] = min(d[i, j], d[i - 1, j - 1] + (substr(a, i, 1) != substr(b, j, 1)))
			if (i > 1 && j > 1 && substr(a, i - 1, 2) == substr(b, j, 1) substr(b, j - 1, 1))
				d[i, j] = min(d[i, j], d[i - 2, j - 2] + 1)
		}
	return d[length(a), length(b)]
}

BEGIN {
	typed = tolower(ENVIRON["typed"])
	# Two slips turn a short word into another, such as export into import.
	limit = length(typed) < 2 ? 0 : length(typed) < 7 ? 1 : 2
}

length(typed) <= length($0) + limit && (slips = distance(typed, $0)) <= limit {
	nearest = (nearest && slips == limit ? nearest " or " : "") "`fcvm " group $0 "`"
	limit = slips
}

END { print nearest }
