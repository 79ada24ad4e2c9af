# The targets of tests/fuzz under libFuzzer, each counted as one test.

# Each has a small file system of its own, in namespaces that end with it.
fuzz_target() {
	log=$build/fuzz/$1.log dictionary=$tests/fuzz/$1.dict
	[ -f "$dictionary" ] || dictionary=
	mkdir -p "$build/fuzz/corpus/$1"
	if env -C "$build/fuzz" FUZZ_PLACE=place UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 \
		unshare --map-root-user --mount --net sh -c 'mount -t tmpfs -o size=16m,nr_inodes=4k none place && exec "$@"' sh \
		"tests/fuzz-$1" -max_total_time="${FUZZ_SECONDS:-600}" -timeout=25 -artifact_prefix="$1." \
		${dictionary:+"-dict=$dictionary"} "corpus/$1" >"$log" 2>&1; then
		echo "ok    fuzz/$1: $(tail -n 1 "$log")"
	else
		printf 'FAIL  fuzz/%s\n%s\n' "$1" "$(grep -v '^#[0-9]*	' "$log" | tail -n 60 | sed 's/^/      /')"
	fi
}

fuzz() {
	install_packages clang libclang-rt-dev
	CC=clang configure fuzz -Db_sanitize=address,undefined -Db_lundef=false -Dc_args=-fsanitize=fuzzer-no-link \
		-Dtests=enabled -Dman=disabled
	mkdir -p "$build/fuzz/place"
	python3 "$tests/tools/make_seeds.py" "$build/fuzz/corpus"
	for target in $(find "$tests/fuzz" -name '*.c' -printf '%f\n' | sed 's/\.c$//' | sort | grep -E -- "$pattern"); do
		quietly meson compile -C "$build/fuzz" "fuzz-$target" || return
		fuzz_target "$target"
	done
}
