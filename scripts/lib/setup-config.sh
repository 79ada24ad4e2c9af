# rootfs-config.toml: where it is, making one, and reading it.

shipped_config=$libexec/guests/rootfs-config.toml
users_config=${XDG_CONFIG_HOME:-${HOME:-/nonexistent}/.config}/fcvm/rootfs-config.toml

generate_config() {
	config=${config:-$users_config}
	[ ! -e "$config" ] || [ "$force" ] || die "$config exists; add --force to replace it"
	problem=$(mkdir -p -- "$(dirname -- "$config")" 2>&1 && install -T -m 644 -- "$shipped_config" "$config" 2>&1) ||
		die "cannot write $config: ${problem##*: }"
	say "Wrote $config"
}

# read_config PART [ARGUMENT...]: sets $config_KEY for each key, and leaves files in $work/config.
read_config() {
	python3 -I -c 'import tomllib' 2>/dev/null ||
		die "reading $config needs Python 3.11 or later; run \`$(install_command python3)\`"
	rm -rf "$work/config"
	mkdir "$work/config"
	assignments=$(umask 022 && python3 -BEs "$libexec/lib/read_config.py" "$config" "$work/config" "$@") || exit
	eval "$assignments"
}

# The shipped file is known to be right, so a plain set-up needs no Python.
choose_config() {
	for candidate in "$users_config" /etc/fcvm/rootfs-config.toml; do
		if [ ! "$config" ] && [ -e "$candidate" ]; then config=$candidate; fi
	done
	if [ "$config" ]; then read_config check; else config=$shipped_config; fi
}
