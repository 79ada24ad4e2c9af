# The manual pages, and their agreement with --help.

manuals=$TEST_PREFIX/share/man
scripts=$TEST_PREFIX/libexec/fcvm

verbs() { find "$scripts/verbs" -name '*.sh' -printf '%f\n' | sed 's/\.sh$//'; }
programs() { lines "$TEST_PREFIX"/bin/*fcvm-* "$scripts/fcvm-agent"; }
commands_of() { "$1" --help | sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p'; }

# Prints the page $1 of section 1, with its requests but without fonts and escapes.
plain_page() {
	sed -e 's/\\f[BIRP]//g' -e 's/\\&//g' -e 's/\\-/-/g' -e "s/\\\\(aq/'/g" -e 's/\\(ti/~/g' -e 's/\\[e\\]/\\/g' \
		"$manuals/man1/$1.1"
}

flags() { tr -s ' \t,;=|[]()' '\n' | grep -E '^--?[a-zA-Z]' | sort -u; }

# The flags that a --help lists. It takes its own two for granted.
listed_flags() { { "$@" --help | grep -oE '^ +-[^ ,]+(, -[^ ,]+)*' || :; echo --help --version; } | flags; }

# defined_flags PAGE SECTION [COMMAND]: those in the terms of that section, and of the command's own
# section or entry. A mention in running text defines nothing.
defined_flags() {
	plain_page "$1" | awk -v wanted="$2" -v command="${3-}" '
		/^\.SH / { section = substr($0, 5) }
		is_term && (section == wanted || section == toupper(command) || $1 == command)
		{ is_term = /^\.TP/ }' | flags
}

# compare_flags PAGE SECTION PROGRAM [COMMAND]: adds to the file differences.
compare_flags() {
	listed_flags "$3" ${4:+"$4"} >listed
	defined_flags "$1" "$2" "${4-}" >defined
	comm -23 listed defined | sed "s/^/$1(1) ${4:+($4) }lacks /" >>differences
	comm -13 listed defined | sed "s/^/${3##*/} ${4:+$4 }--help lacks /" >>differences
}

test_help_and_page_of_each_verb_have_the_same_flags() {
	compare_flags fcvm OPTIONS fcvm
	for verb in $(verbs); do compare_flags "fcvm-$verb" OPTIONS fcvm "$verb"; done
	equal "$(cat differences)" ''
}

test_help_and_page_of_each_program_have_the_same_flags() {
	for program in $(programs); do
		page=${program##*/} section=OPTIONS
		if [ -f "$scripts/verbs/${page#fcvm-}.sh" ]; then section='OPTIONS OF THE PROGRAM'; fi
		for command in '' $(commands_of "$program"); do compare_flags "$page" "$section" "$program" "$command"; done
	done
	# For these, the programs' pages refer to the verbs'.
	matched_flags "$scripts"/options/*.sh | sed 's/.*/^fcvm-(run|net)\\(1\\) lacks &$\n^fcvm-ctl\\(1\\) \\(exec\\) lacks &$/' >referred
	exits 1 grep -Evf referred differences
}

# The flags that scripts match, in a case or a test.
matched_flags() { grep -ohE '^	-[-a-zA-Z |]+\)|"\$flag" = -[-a-z]+' "$@" | flags; }

test_help_shows_every_flag_that_a_verb_takes() {
	for verb in $(verbs); do
		listed_flags fcvm "$verb" >listed
		matched_flags "$scripts/verbs/$verb.sh" | comm -23 - listed | sed "s/^/$verb: /" >>hidden
	done
	listed_flags fcvm run >listed
	matched_flags "$scripts/lib/vm.sh" "$scripts/options/run.sh" "$scripts/lib/image.sh" >shared
	contains "$(cat shared)" --dns-opt
	equal "$(cat hidden && comm -23 shared listed)" ''
}

test_each_verb_and_program_has_a_whole_page() {
	for page in fcvm $(verbs | sed 's/^/fcvm-/') $(programs | sed 's|.*/||'); do
		for section in NAME SYNOPSIS DESCRIPTION OPTIONS DESCRIPTORS ENVIRONMENT 'EXIT STATUS' EXAMPLE 'SEE ALSO'; do
			grep -qx ".SH $section" "$manuals/man1/$page.1" || fail "$page(1) lacks $section"
		done
		[ "$page" = fcvm ] || contains "$(plain_page fcvm)" "$page(1)"
	done
}

test_references_lead_to_pages() {
	sed -e 's/\\f[BIRP]//g' -e 's/\\-/-/g' "$manuals"/man*/* | grep -oE '(lib|containerd-shim-)?fcvm[a-z0-9_-]*\([1-8]\)' | tr '()' '  ' |
		sort -u >references
	contains "$(cat references)" 'fcvm-config 5'
	while read -r name section; do
		[ -f "$manuals/man$section/$name.$section" ] || fail "there is no $name($section)"
	done <references
}

test_man_formats_and_indexes_each_page() {
	for page in "$manuals"/man*/*; do
		exits 0 env LC_ALL=C.UTF-8 MANWIDTH=80 man --warnings -l "$page"
		equal "$(cat err)" ''
		name=${page##*/}
		contains "$(lexgrog "$page")" "\"${name%.*} - "
	done
}

test_version_works_everywhere() {
	release=$(fcvm --version | cut -d ' ' -f 2)
	contains "$release" .
	for verb in $(verbs) snapshot volume image container system; do prints "fcvm $release" fcvm "$verb" --version; done
	prints "fcvm $release" fcvm snapshot create web --version
	for program in $(programs); do
		for command in '' $(commands_of "$program"); do
			prints "${program##*/} $release" "$program" ${command:+"$command"} --version
		done
	done
	prints "fcvm-run $release" fcvm-run --rm --version
}

test_version_after_an_image_is_the_commands() {
	prints --version fcvm run fcvm:busybox echo --version
}

test_examples_work() { # slow
	need_root 'publish the ports of the examples in a network of its own'
	for page in "$manuals"/man1/*; do
		page=$(basename "$page" .1)
		# These need a registry, an image in Podman, another machine, a Firecracker of the user's, a volume, and an engine.
		case $page in fcvm-pull | fcvm-login | fcvm-load | fcvm-fusepipe | fcvm-uffd | fcvm-disk | fcvm-oci | containerd-*) continue ;; esac
		plain_page "$page" | sed -n '/^\.SH EXAMPLE/,/^\.SH/ { /^\.nf/,/^\.fi/ { /^\./!p } }' |
			sed 's/^fcvm setup$/& --if-needed/' >example
		contains "$(cat example)" fcvm
		mkdir "$page"
		echo "$page"
		exits 0 env -C "$page" sh -e ../example
		fcvm ls -aq | xargs -r fcvm rm -f >/dev/null
		fcvm snapshots -q | xargs -r fcvm snapshot rm >/dev/null
	done
}
