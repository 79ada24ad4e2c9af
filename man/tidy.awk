# Rewrites scdoc's output as roff that mandoc and groff have no remark on: no empty paragraph or
# long line, a title in capitals, .TP for definitions, and characters that can be pasted into a shell.

function emit(line) {
	if (owes_paragraph && !follows_heading)
		print is_definition[depth] ? ".IP" : ".PP"
	owes_paragraph = follows_heading = 0
	print line
}

function emit_text(    words, count, line, i) {
	count = split(text, words, " ")
	for (i = 1; i <= count; i++) {
		if (line != "" && length(line " " words[i]) > 78) {
			emit(line)
			line = ""
		}
		line = line (line != "" ? " " : words[i] ~ /^[.']/ ? "\\&" : "") words[i]
	}
	if (count)
		emit(line)
	text = ""
}

# The first line tells man(1) to run tbl(1).
NR == 1 { print "'\\\" t" }

# .TH undoes the .nh of scdoc, and a flag or path with a hyphen added cannot be searched for.
/^\.TH / {
	print ".nr HY 0"
	print $1, toupper($2), $3, $4, "\"fcvm " version "\" \"fcvm manual\""
	next
}

/^\.TS/ { in_table = 1 }
/^\.TE/ { in_table = 0 }
/^\.nf/ { in_code = 1 }
/^\.fi/ { in_code = 0 }

!/^(\.|\\h)/ && !in_table {
	gsub(/\\?-/, "\\-")
	gsub(/'/, "\\(aq")
	gsub(/~/, "\\(ti")
	if (!in_code) {
		text = text (text != "" ? " " : "") $0
		next
	}
}

# Text that leads straight into an indented block is the term that the block defines.
/^\.RS/ && text != "" {
	owes_paragraph = 0
	emit(".TP 4\n" text)
	text = ""
	is_definition[++depth] = 1
	next
}

{ emit_text() }

/^\.PP?$/ { owes_paragraph = 1; next }
/^\.S[HS] / { print; follows_heading = 1; next }
/^\.RS/ { emit($0); is_definition[++depth] = 0; next }
/^\.RE/ { if (is_definition[depth--]) owes_paragraph = 1; else print; next }
{ emit($0) }

END { emit_text() }
