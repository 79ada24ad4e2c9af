# Programs that are built as a user would: against the installed library, by its .pc file.

build_embedders() (
	PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name fcvm.pc)")
	export PKG_CONFIG_PATH
	set -- -Wall -Wextra -Wpedantic -Werror -g ${TEST_SANITIZERS:+"-fsanitize=$TEST_SANITIZERS"}
	shared=$(pkg-config --cflags --libs fcvm)
	static=$(pkg-config --cflags --libs --static fcvm | sed 's/-lfcvm/-l:libfcvm.a/')
	cd "$fixtures/shipped" || return
	# shellcheck disable=SC2086 # lists of flags
	{
		cc "$@" -std=c99 "$top/examples/sandbox.c" $shared -o sandbox
		cc "$@" -std=c99 "$top/examples/sandbox.c" $static -o sandbox-static
		cc "$@" -std=c99 "$top/examples/keyed_sandbox.c" $shared -o keyed-sandbox
		cc "$@" -std=c99 "$top/examples/fork_per_test.c" $shared -o fork-per-test
		cc "$@" -std=c11 -D_GNU_SOURCE -pthread "$tests"/embedding/*.c $shared -o embedder
		c++ "$@" -std=c++11 "$tests/embedding/from_cxx.cc" $shared -o from-cxx
	}
	cp "$top/src/libfcvm/api/libfcvm.map" .
)
