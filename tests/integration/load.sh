# Many clones: in a row, at once, and of each other.

descriptors_of() { find "/proc/$1/fd" -mindepth 1 | wc -l; }
private_kib() { status_of "$1" RssAnon; }
store_kib() { du -sk "$FCVM_BASE_DIR" | cut -f 1; }

# A server notices a moment later that a clone has gone.
has_descriptors() { [ "$(descriptors_of "$1")" -le "$2" ]; }

# cycles COUNT PID COMMAND...: none fails, and after the first tenth neither that process nor the store grows.
cycles() {
	count=$1 process=$2 descriptors=$(descriptors_of "$2")
	shift 2
	for number in $(seq "$count"); do
		prints "$number" "$@" --exec "echo $number"
		[ "$number" != $((count / 10)) ] || memory=$(private_kib "$process") disk=$(store_kib)
	done
	eventually has_descriptors "$process" "$descriptors"
	at_most "$(private_kib "$process")" $((memory + 2048))
	at_most "$(store_kib)" $((disk + ${may_grow_kib:-256}))
}

serve_packed() {
	start_idle a
	fcvm snapshot create a --tag packed --compress >/dev/null
	fcvm rm -f a >/dev/null
	serve packed
}

test_twenty_clone_cycles() { # slow
	serve_packed
	cycles 20 "$server" fcvm snapshot run --pid "$server"
}

test_thousand_clone_cycles() { # slow
	serve_packed
	cycles 1000 "$server" fcvm snapshot run --pid "$server"
}

test_hundred_fork_cycles() { # slow
	# shellcheck disable=SC2086 # one option or none
	fcvm snapshot run --snapshot idle -d --name p $forkable >/dev/null
	prints first fcvm fork p --exec 'echo first'
	# The parent keeps what it has changed.
	may_grow_kib=8192 cycles 100 "$(field p .pid)" fcvm fork p
}

test_hundred_clones_at_once() { # slow
	serve_packed
	descriptors=$(descriptors_of "$server") disk=$(store_kib)
	seq 100 | FCVM_BOOT_TIMEOUT=20m xargs -P 100 -I {} fcvm snapshot run --pid "$server" --exec 'echo {}' >answers
	equal "$(sort -n answers)" "$(seq 100)"
	eventually has_descriptors "$server" "$descriptors"
	at_most "$(store_kib)" $((disk + 256))
}

test_fifty_generations_of_clones() { # slow
	parent=idle
	for number in $(seq 50); do
		clone "$parent" a
		in_vm a "echo $number | tee -a /dev/shm/f >>/f"
		snapshot a "g$number"
		fcvm rm -f a >/dev/null
		[ "$parent" = idle ] || fcvm snapshot rm "$parent" >/dev/null
		parent=g$number
	done
	prints "$(seq 50 && seq 50)" fcvm snapshot run --snapshot g50 --exec 'cat /dev/shm/f /f'
	fcvm snapshot verify g50 >/dev/null
	at_most "$(du -sm "$FCVM_BASE_DIR/snapshots/g50" | cut -f 1)" 300
}
