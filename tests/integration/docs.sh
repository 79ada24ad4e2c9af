# The scripts in the README and the docs, run as they stand.

recipe() { block recipes.md "$1" && exits 0 sh -e script; }

test_readme() {
	need_root 'publish a port in a network of its own'
	block README.md 'Using it'
	# Set-up would go to APT for the kernel.
	sed -i 's/^fcvm setup$/& --if-needed/' script
	exits 0 sh -e script
	contains "$(cat out)" script
	equal "$(grep -cxE '[0-9a-f]{12}' out) $(tail -n 1 out)" '3 web'
}

test_plumbing_alone() {
	block plumbing.md 'The workflow'
	cp -a "$TEST_PREFIX" prefix && rm -r prefix/bin/fcvm prefix/libexec/fcvm/verbs prefix/libexec/fcvm/lib
	prints "$(lines warm 'Warmed up.' 'Warmed up.' web clone warm)" env PATH="$PWD/prefix/bin:${PATH#*:}" sh script
}

test_life_of_a_vm() {
	block life-cycle.md 'The life of a VM'
	prints "$(lines kept kept)" sh -e script
}

test_untrusted_code() {
	recipe 'Untrusted code'
	equal "$(cat out)" 42
}

test_database_per_test() { # slow
	need_root "run the image's psql on the host"
	load postgres
	mkdir root bin && tar -x -f "$fixtures/postgres.root.tar" -C root
	lines '#!/bin/sh' "exec chroot '$PWD/root' psql \"\$@\"" >bin/psql && chmod +x bin/psql
	PATH=$PWD/bin:$PATH
	recipe 'A database per test'
	equal "$(cat out)" "$(lines 0 101)"
}

test_joining_a_network() {
	need_root 'make networks'
	block networks.md 'Joining one'
	exits 0 sh -e script
	contains "$(cat out)" root:
}

orders_in() { fcvm exec "$1" redis-cli get orders; }
has_more_orders() { [ "$(orders_in "$1")" -gt "$2" ]; }

# shop.py ends if it loses a connection, or a single count.
test_whole_environment_per_test() { # slow
	need_root 'make networks'
	load services
	cp "$tests/tools/shop.py" . && chmod 644 shop.py
	recipe 'A whole environment per test'
	equal "$(cat out)" "$(lines OK 0)"
	fcvm fork --network-from shop --network one >/dev/null
	fcvm fork --network-from one --network two >/dev/null
	for prefix in '' one- two-; do
		patience=600 eventually has_more_orders "${prefix}cache" $(($(orders_in "${prefix}cache") + 100))
		has_status "${prefix}app" running
		is_silent fcvm logs "${prefix}app"
		fcvm rm -f "${prefix}app" "${prefix}db" "${prefix}cache" >/dev/null
	done
}

test_warm_web_clones() {
	need_root 'publish ports in a network of its own'
	load nginx
	recipe 'Warm web clones'
	equal "$(cat out)" "$(lines 200 200 200)"
}

test_moving_from_docker() { # slow
	need_root 'publish a port in a network of its own'
	ln -s "$fixtures/nginx.tar" app.tar
	recipe 'Moving from Docker'
	equal "$(cat out)" "$(lines test 'app running')"
}

test_moving_from_the_rust_fcvm() {
	recipe 'Moving from the Rust fcvm'
	equal "$(cat out)" 12
}

# systemd runs in namespaces of its own, and starts only that unit and a client of it.
test_systemd_service() {
	need_systemd
	block recipes.md 'A VM as a systemd service'
	mkdir -p units/multi-user.target.wants
	sed -e "s|^ExecStart=|&$TEST_PREFIX/bin/|" -e "/^\[Service\]/a PassEnvironment=FCVM_BASE_DIR FCVM_VMM FCVM_NO_SNAPSHOT PATH" \
		-e '/^\[Service\]/a TimeoutStartSec=10m' -e '/^\[Unit\]/a DefaultDependencies=no' script >units/web.service
	unit client.service Requires=web.service After=web.service SuccessAction=exit FailureAction=exit '[Service]' Type=oneshot \
		"StandardOutput=file:$PWD/answer" 'ExecStart=curl -fsS -w %%{http_code} -o /dev/null localhost:8080/hostname'
	run_systemd client.service
	equal "$(cat answer) $(fcvm ls -aq)" '200 '
}

# Each start of systemd is a boot, and its exit a shutdown.
test_starting_vms_at_boot() {
	need_systemd
	block recipes.md 'Starting VMs at boot'
	mkdir -p units
	sed -e "/^\[Service\]/a PassEnvironment=FCVM_BASE_DIR FCVM_VMM FCVM_NO_SNAPSHOT PATH" -e '/^\[Service\]/a TimeoutSec=10m' \
		-e '/network-online/d' -e '/^\[Unit\]/a DefaultDependencies=no\nConflicts=shutdown.target\nBefore=shutdown.target' script >units/vms.service
	unit client.service Requires=vms.service After=vms.service SuccessAction=exit FailureAction=exit '[Service]' Type=oneshot \
		PassEnvironment=FCVM_BASE_DIR "StandardOutput=file:$PWD/answer" "ExecStart=$TEST_PREFIX/bin/fcvm ls --format {{.Names}}"
	for name in wanted unwanted; do boot "$name" --restart unless-stopped --init fcvm:busybox sleep 1d; done
	fcvm stop unwanted >/dev/null
	fcvm stop --for-shutdown wanted >/dev/null
	run_systemd client.service
	equal "$(cat answer)" wanted
	equal "$(field wanted '[.start_count, .exit_code, .should_start_on_boot] | join(" ")')" '2 143 true'
}

test_pools() {
	fcvm snapshot rm idle
	block snapshots.md Pools
	exits 0 sh -e script
	equal "$(tail -n 1 out)" claimed
}
