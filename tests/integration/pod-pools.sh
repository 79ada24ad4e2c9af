# Pools of VMs for pods.

# shellcheck source=tests/lib/bundles.sh
. "$tests/lib/bundles.sh"

# keep_pods COUNT OPTION...: sets $server.
keep_pods() {
	count=$1
	shift
	rm -f serving && mkfifo serving
	fcvm-oci pool "$@" "$count" >serving 2>server.log &
	helpers="$helpers $!"
	read -r server <serving || fail "$(cat server.log)"
}

vm_of() { fcvm ls -q --no-trunc --filter "label=fcvm.container=$1"; }

test_a_pod_takes_a_member_into_its_network_and_cgroup() { # short
	bundle a 'echo hello >/tmp/index.html; httpd -h /tmp; date +%s; exec sleep 1d' \
		'.linux.namespaces[1].path = $here + "/namespace" | .linux.sysctl["net.ipv4.ip_unprivileged_port_start"] = "0"
		| .linux.cgroupsPath = "fcvm-test-'$$'" | .process.oomScoreAdj = 7'
	touch namespace && unshare --net=namespace ip link set lo up
	within() { nsenter --net=namespace "$@"; }
	within ip link add eth1 type veth peer name peer1 netns $$
	within sh -c 'ip address add 10.9.1.2/24 dev eth1; ip link set eth1 up'
	ip address add 10.9.1.1/24 dev peer1 && ip link set peer1 up
	https_proxy=http://192.0.2.1:3128 keep_pods 2
	first_members=$(members)
	refused 'is running already' fcvm-oci pool --memory 400m 1

	# Long enough for a clock that had stood still to show.
	sleep 3
	before=$(date +%s)
	create a && oci start a
	contains "$first_members" "$(vm_of a | grep .)"
	eventually has_printed a .
	at_least "$(cat a.out)" "$before"
	prints hello curl -fsS --noproxy '*' http://10.9.1.2/
	runner=$(field "$(vm_of a)" .pid)
	for pid in $runner $(pgrep -P "$runner") $(pgrep -P "$(pgrep -d , -P "$runner")" || :); do
		equal "$(cat "/proc/$pid/cgroup" "/proc/$pid/oom_score_adj")" "$(cat "/proc/$(cat a.pid)/cgroup" && echo 7)"
	done

	launch b 'exec sleep 1d'
	contains "$first_members" "$(vm_of b | grep .)"
	differ "$(inside a 'head -c 16 /dev/urandom | md5sum')" "$(inside b 'head -c 16 /dev/urandom | md5sum')"
	oci delete --force b
	eventually has_members 2
	kill "$server"
	eventually is_gone "$server"
	equal "$(members)$(ls "$FCVM_BASE_DIR/servers")$(cat server.log)" ''
	prints hello curl -fsS --noproxy '*' http://10.9.1.2/
	oci delete --force a
	has_no_vms
	equal "$(within ip -o link | wc -l)" 2
}

test_a_pod_that_no_member_fits_gets_a_vm_of_its_own() {
	bundle other true
	refused 'COUNT' fcvm-oci pool 0
	refused '--memory' fcvm-oci pool --memory much 1
	keep_pods 1
	member=$(members)
	runs_to larger hello 'echo hello' '.annotations["fcvm.memory"] = "500m"'
	FCVM_BOOT_TIMEOUT=500 runs_to configured hello 'echo hello'
	equal "$(members)" "$member"

	# Its device cannot be found, which shows only after the claim.
	nsenter --net --target "$(field "$member" .pid)" sh -c 'ip link set tap0 down && ip link set tap0 name other'
	launch unlucky 'exec sleep 1d'
	equal "$(field "$(vm_of unlucky)" .config.from_pool)" false
	exits 125 fcvm inspect "$member"
	oci delete --force unlucky

	kill -9 "$server"
	eventually has_no_vms
	runs_to late hello 'echo hello'
	keep_pods 1
	member=$(members)
	runs_to pooled hello 'echo hello'
	lacks "$(members)" "$member"
}
