# The installed library, as far as it needs no guest.

test_symbols_are_those_of_the_map_and_the_header() {
	mapped=$(sed -n 's/^	\(fcvm_.*\);$/\1/p' "$fixtures/libfcvm.map" | sort)
	equal "$(nm -D --defined-only "$(installed_library)" | sed -n 's/.* [^A] \([^@]*\).*/\1/p' | sort)" "$mapped"
	equal "$(grep -v '^ *[/]*\*' "$TEST_PREFIX/include/fcvm.h" | grep -oE 'fcvm_[a-z_]+\(' | tr -d '(' | sort)" "$mapped"
	contains "$(readelf -d "$(installed_library)")" 'soname: [libfcvm.so.0]'
	for function in $mapped; do
		grep -q "$function" "$TEST_PREFIX/share/man/man3/$function.3" || fail "$function has no page"
	done
}

test_it_neither_prints_nor_exits_nor_keeps_state() {
	needed=$(nm -D --undefined-only "$(installed_library)" | sed 's/.* //; s/@.*//; s/^__//; s/_chk$//')
	contains "$needed" posix_spawn
	equal "$(echo "$needed" | grep -xE '_?exit|abort|std(out|err)|v?d?printf|puts|perror|signal|sigaction|fork|chdir|umask|setenv')" ''
	[ ! "${TEST_SANITIZERS-}" ] || return 0
	# These are the compiler's own.
	equal "$(objdump -t "$(installed_library)" | grep -E ' O \.t?(data|bss)	' | grep -vE 'completed|__dso_handle|__TMC_END__')" ''
}

test_it_is_usable_from_cxx() {
	prints "$(fcvm --version | cut -d ' ' -f 2) no snapshot nothing; \`fcvm snapshots\` lists them" embedded from-cxx
}
