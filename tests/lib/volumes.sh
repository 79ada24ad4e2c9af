# Helpers for tests of volumes.

# in_volume SCRIPT [OPTION...]: runs it in a new VM that has the directory "shared" at /v.
in_volume() {
	volume_script=$1
	shift
	${runner_prefix-} fcvm run -v "$PWD/shared:/v${volume_options:+:$volume_options}" "$@" fcvm:busybox \
		sh -ec "$volume_script"
}

# From here on an ordinary user runs those VMs, and owns "shared".
share_as_ordinary_user() {
	become_ordinary_user
	mkdir -p shared
	[ "$(id -u)" != 0 ] || chown -R 65534:65534 shared
	runner_prefix=as_user
}

# probe TOOL ARGUMENT...: one of tests/tools in a new VM that has Python, and "shared" at /v.
probe() {
	probe_tool=$1
	shift
	${runner_prefix-} fcvm run -i -v "$PWD/shared:/v${volume_options:+:$volume_options}" workbench \
		python3 - "$@" <"$tests/tools/$probe_tool"
}

volume_server_of() { pgrep -P "$(field "$1" .pid)" fcvm-fusepipe; }
is_locked() { ! flock -n "$1" true; }

# hold_lock FILE: sets $holder. In a container, /proc/locks shows a lock only while its taker lives.
hold_lock() {
	flock --no-fork "$1" sleep 1d &
	holder=$! helpers="$helpers $!"
	eventually is_locked "$1"
}

# The file that two take_turns.py have shared for COUNT turns each.
turns_file() { printf '%07d\n' $(($1 * 2)) && seq 0 $(($1 * 2 - 1)); }

volume_path() { fcvm volume inspect "$1" | jq -r '.[0].mountpoint'; }

# set_config_map DIRECTORY VALUE: gives its "key" that value, in the steps that a kubelet takes.
set_config_map() (
	mkdir -p "$1/..$2" && cd "$1" && echo "$2" >"..$2/key"
	old=$(readlink ..data || :)
	ln -s "..$2" ..data_tmp && mv -T ..data_tmp ..data
	if [ "$old" ]; then rm -r "$old"; else ln -s ..data/key key; fi
)
