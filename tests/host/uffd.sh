# fcvm-uffd alone, as the handler of a native process that does Firecracker's handshake.

# start_handler [PREFIX...]: serves the file "memory" on the socket "handler". Sets $server.
start_handler() {
	rm -f serving && mkfifo serving
	FCVM_LOG=info "$@" fcvm-uffd --file memory --socket handler >serving 2>server.log &
	helpers="$helpers $!"
	read -r server <serving
}

play() { timeout 100 "$fixtures/fake-vmm" handler memory "$1"; }

# put_data MIB...: a MiB of it at each of those offsets.
put_data() { for mib; do dd if=/dev/urandom of=memory bs=1M count=1 seek="$mib" conv=notrunc status=none; done; }

small_memory() { truncate -s 32M memory && put_data 0 1 2 5 9 10 17 30 31; }

test_two_regions_for_many_clients_at_once() {
	truncate -s 5G memory
	put_data 0 700 3071 3072 5119
	start_handler
	seq 8 | xargs -P 8 -I {} timeout 100 "$fixtures/fake-vmm" handler memory check
	# The table has 8 bytes for each page, of which few are touched.
	at_most "$(awk '/^RssAnon/ { print $2 }' "/proc/$server/status")" $((20 * 1024))
}

test_removed_pages_come_back_as_zeros() {
	small_memory
	start_handler
	# The second has the first one's pages prefetched meanwhile.
	play balloon
	play balloon
}

test_pages_in_the_way_and_split_mappings() {
	small_memory
	start_handler
	play obstacles
}

test_without_io_uring() {
	small_memory
	start_handler python3 "$tests/tools/without_io_uring.py"
	play check
	play check
}

faults_of_last_client() { sed -n 's/.*after \([0-9]*\) faults/\1/p' server.log | tail -n 1; }
has_seen_clients() { [ "$(grep -c 'has gone' server.log)" = "$1" ]; }

test_runs_and_working_sets_save_faults() {
	head -c 256M /dev/urandom >memory
	start_handler
	play scattered
	eventually has_seen_clients 1
	first=$(faults_of_last_client)
	at_least "$first" 3000
	play scattered
	eventually has_seen_clients 2
	at_most "$(faults_of_last_client)" $((first / 10))
	play sequential
	eventually has_seen_clients 3
	at_most "$(faults_of_last_client)" $((65536 / 32))
}

test_silent_and_stopped_clients_hold_nobody_up() {
	small_memory
	start_handler
	sleep 1d | socat - UNIX-CONNECT:handler &
	helpers="$helpers $! $(pgrep -P $$ -x sleep)"
	"$fixtures/fake-vmm" handler memory wait >waiting &
	eventually grep served waiting
	kill -STOP $!
	play check
	kill -9 $!
}

# One that was let in without descriptors for its whole handshake would wait for ever.
test_clients_wait_while_it_has_no_descriptors() {
	small_memory
	start_handler prlimit --nofile=48
	seq 60 | xargs -P 60 -I {} timeout 100 "$fixtures/fake-vmm" handler memory check
	equal "$(grep -c refused server.log)" 0
	kill "$server" && wait "$server"
	exits 125 prlimit --nofile=30 fcvm-uffd --file memory --socket handler
	contains "$(cat err)" 'needs a limit of 39 open files'
}

test_bad_clients_are_refused_one_by_one() {
	small_memory
	start_handler
	echo hello | socat - UNIX-CONNECT:handler
	eventually grep 'refused a client: it did not send an array' server.log
	truncate -s 64M larger
	exits 137 "$fixtures/fake-vmm" handler larger check
	contains "$(cat server.log)" 'more memory than the 32 MiB that are served'
	play check
}

test_stop_waits_for_clients_and_says_so() {
	small_memory
	start_handler
	"$fixtures/fake-vmm" handler memory wait >waiting &
	client=$!
	eventually grep served waiting
	kill "$server"
	eventually grep '1 clone still needs this server' server.log
	kill "$client"
	wait "$server"
	test ! -e handler
}

test_file_that_shrinks_ends_the_clients() {
	small_memory
	start_handler
	cp memory original
	: >memory
	exits 137 "$fixtures/fake-vmm" handler original check
	exits 125 wait "$server"
	contains "$(cat server.log)" "read the snapshot's memory"
}

test_bad_arguments_are_named() {
	echo short >memory
	refused 'is not a memory file' fcvm-uffd --file memory --socket handler
	refused 'open nothing: No such file' fcvm-uffd --file nothing --socket handler
	refused '--file needs --socket' fcvm-uffd --file memory
	refused 'no snapshot nothing' fcvm snapshot serve nothing
	refused '--memory: "fast" is not shared or uffd' fcvm snapshot serve idle --memory fast
	refused 'QEMU cannot have its memory through userfaultfd' fcvm snapshot serve idle --memory uffd
	refused 'no memory server has pid 1' fcvm snapshot run --pid 1
	rm memory && small_memory
	start_handler
	refused 'listen on handler: Address already in use' fcvm-uffd --file memory --socket handler
	kill -9 "$server"
	exits 137 wait "$server"
	start_handler
}
