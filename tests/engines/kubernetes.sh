# Pods of the RuntimeClass fcvm. A cluster takes a while to start, so each test runs several checks in one.

# shellcheck source=tests/lib/engines.sh
. "$tests/lib/engines.sh"
# shellcheck source=tests/lib/kubernetes.sh
. "$tests/lib/kubernetes.sh"

test_pods() {
	start_cluster 1
	run_checks sharing init_containers restarts graceful_end addresses probes streams port_forward updates
}

test_resources() {
	start_cluster 1
	run_checks size out_of_memory statistics
}

test_trust() {
	start_cluster 1
	run_checks refusals annotations containerd_restart killed_processes
}

in_volume='volumeMounts: [{name: shared, mountPath: /shared}]'
with_volume='volumes: [{name: shared, emptyDir: {}}]'

check_sharing() {
	start_pod a <<-END
		containers: [$(container one "$serve" "$in_volume"), $(container two 'exec probe listen /shared/socket' "$in_volume")]
		$with_volume
	END
	runs_vms 1
	capture in_pod a one "cat $boot_id"
	is_own_kernel "$output"
	says "$output" in_pod a two "cat $boot_id"
	eventually gives a in_pod a two 'wget -q -O - http://127.0.0.1/'
	in_pod a one 'probe write-segment segment; echo memory >/dev/shm/file; echo file >/shared/file; touch /private'
	says "$(lines segment memory file)" in_pod a two 'probe read-segment; cat /dev/shm/file /shared/file; test ! -e /private'
	eventually gives hello in_pod a one 'probe call /shared/socket'
	omits httpd in_pod a two ps
	start_pod b <<-END
		shareProcessNamespace: true
		containers: [$(container one "$serve"), $(container two "$idle")]
	END
	runs_vms 2
	eventually in_pod b two 'pidof httpd'
	exits 1 in_pod b two 'probe read-segment'
}

check_init_containers() {
	sidecar="$in_volume, restartPolicy: Always, startupProbe: {tcpSocket: {port: 80}, periodSeconds: 1, failureThreshold: 100}"
	start_pod a <<-END
		initContainers:
		- $(container first 'echo first >>/shared/order' "$in_volume")
		- $(container sidecar "echo sidecar >>/shared/order; $serve" "$sidecar")
		- $(container second 'wget -q -O - http://127.0.0.1/ >>/shared/order' "$in_volume")
		containers: [$(container main "$idle" "$in_volume")]
		$with_volume
	END
	says "$(lines first sidecar a)" in_pod a main 'cat /shared/order'
	says true status_of a sidecar '.state | has("running")'
	runs_vms 1
}

check_restarts() {
	fails_once='test ! -e /mark; touch /mark; echo run >>/shared/runs; [ "$(wc -l </shared/runs)" = 2 ] || { echo failing; exit 3; }'
	start_pod a <<-END
		containers: [$(container steady "$idle"), $(container failing "set -e; $fails_once; $idle" "$in_volume")]
		$with_volume
	END
	eventually gives '1 3 true' status_of a failing '"\(.restartCount) \(.lastState.terminated.exitCode) \(.ready)"'
	says failing kubectl logs a -c failing --previous
	says 0 status_of a steady .restartCount
	runs_vms 1
	create_pod job <<-END
		restartPolicy: Never
		containers: [$(container main 'printf finished >/dev/termination-log')]
	END
	eventually gives Succeeded pod_field job .status.phase
	says finished status_of job main .state.terminated.message
}

check_graceful_end() {
	members="$in_volume, lifecycle: {preStop: {exec: {command: [sh, -c, 'echo hook >>/shared/ends']}}}"
	start_pod a <<-END
		terminationGracePeriodSeconds: 600
		containers: [$(container main 'trap "echo signal >>/shared/ends; exit" TERM; echo ready; sleep 1d & wait' "$members")]
		volumes: [{name: shared, hostPath: {path: $PWD}}]
	END
	eventually pod_has_said a main ready
	kubectl delete pod a --timeout 100s
	equal "$(cat ends)" "$(lines hook signal)"
	start_pod deaf <<-END
		terminationGracePeriodSeconds: 2
		containers: [$(container main 'exec sleep 1d')]
	END
	kubectl delete pod deaf --timeout 100s
}

check_addresses() {
	for pod in a b; do echo "containers: [$(container main "$serve")]" | create_pod $pod; done
	await_ready a
	await_ready b
	address=$(pod_field a .status.podIP)
	eventually gives a fetch "http://$address/"
	capture in_pod a main 'ip -o address show eth0'
	contains "$output" " $address/24"
	says a in_pod b main "wget -q -O - http://$address/"
	in_pod a main "httpd -p $address:81 -h /www"
	says a fetch "http://$address:81/"
	create_service a
	eventually gives a fetch "http://$service/"
	says a in_pod b main "wget -q -O - http://$service/"
	says a in_pod a main "wget -q -O - http://$service/"
}

check_probes() {
	often='periodSeconds: 1, timeoutSeconds: 10, failureThreshold: 1'
	create_pod a <<-END
		terminationGracePeriodSeconds: 1
		containers:
		- $(container by-exec "$idle" "readinessProbe: {exec: {command: [test, -e, /ready]}, $often}")
		- $(container by-http "$serve" "readinessProbe: {httpGet: {port: 80, path: /ready}, $often}")
		- $(container by-tcp "$idle" "readinessProbe: {tcpSocket: {port: 81}, $often}")
		- $(container living "$idle" "livenessProbe: {exec: {command: [test, '!', -e, /dead]}, $often}")
		- $(container slow "$idle" "readinessProbe: {exec: {command: [sleep, 1d]}, periodSeconds: 2}")
	END
	eventually gives Running pod_field a .status.phase
	for step in 'by-exec touch /ready' 'by-http touch /www/ready' 'by-tcp httpd -p 81'; do
		name=${step%% *}
		says false status_of a "$name" .ready
		in_pod a "$name" "${step#* }"
		eventually gives true status_of a "$name" .ready
	done
	in_pod a by-http 'rm /www/ready'
	eventually gives false status_of a by-http .ready
	in_pod a living 'touch /dead' || :
	eventually gives 1 status_of a living .restartCount
	# A probe that times out is killed with no call to the runtime.
	eventually sh -c '"$@" | grep -q "timed out"' sh "$tests/lib/box" in "$box" kubectl events --for pod/a
	eventually in_pod a slow '! pidof sleep'
}

check_streams() {
	start_pod a <<-END
		containers:
		- $(container main "echo out; echo err >&2; $idle")
		- $(container shell 'trap exit TERM; while read -r line; do echo "got $line"; done' 'stdin: true, tty: true')
	END
	eventually pod_has_said a main out
	eventually pod_has_said a main err
	exits 5 in_pod a main 'exit 5'
	exits 9 in_terminal expect:/dev/pts/ expect:sized 'send:text\r' 'expect:got text' -- kubectl exec -it a -c main -- \
		sh -c 'tty; until [ "$(stty size)" = "40 120" ]; do sleep 0.1; done; echo sized; read -r line; echo "got $line"; exit 9'
	exits 0 in_terminal raw 'send:text\r' 'expect:got text' 'send:\x04' -- kubectl attach -it a -c shell
	head -c 3000000 /dev/urandom >sent
	kubectl cp -c main sent a:/tmp/file
	kubectl cp -c main a:/tmp/file received
	cmp sent received
}

check_port_forward() {
	echo "containers: [$(container main "httpd -p 127.0.0.1:81 -h /etc; httpd -h /www; echo ready; $idle")]" | start_pod a
	eventually pod_has_said a main ready
	daemon forwarder kubectl port-forward a 8080:80 8081:81
	eventually grep -q 127.0.0.1:8081 "$box/log/forwarder.log"
	says hello fetch http://127.0.0.1:8080/
	capture fetch http://127.0.0.1:8081/hostname
	equal "$output" a
	exits 7 fetch "http://$(pod_field a .status.podIP):81/"
	kill_daemon forwarder TERM
}

set_values() {
	kubectl create configmap settings --from-literal "key=$1" --dry-run=client -o yaml | apply
	kubectl create secret generic password --from-literal "key=$2" --dry-run=client -o yaml | apply
}

check_updates() {
	set_values one two
	start_pod a <<-END
		containers: [$(container main "$idle" 'volumeMounts: [{name: settings, mountPath: /settings}, {name: password, mountPath: /password}]')]
		volumes: [{name: settings, configMap: {name: settings}}, {name: password, secret: {secretName: password}}]
	END
	says onetwo in_pod a main 'cat /settings/key /password/key'
	says default in_pod a main 'cat /var/run/secrets/kubernetes.io/serviceaccount/namespace'
	exits 1 in_pod a main 'touch /settings/other'
	set_values three four
	eventually gives threefour in_pod a main 'cat /settings/key /password/key'
}

limit_of() { echo "resources: {limits: {memory: $1}}"; }

check_size() {
	has_vms || return 0
	limits='resources: {limits: {memory: 384Mi, cpu: 1}, requests: {cpu: 10m}}'
	echo "containers: [$(container one "$idle" "$limits"), $(container two "$idle" "$limits")]" | start_pod a
	says 2 in_pod a one 'grep -c ^processor /proc/cpuinfo'
	capture in_pod a one 'awk "/^MemTotal/ { print int(\$2 / 1024) }" /proc/meminfo'
	at_least "$output" 700
	at_most "$output" 1024
	vmm=$(in_box pgrep 'qemu-system|firecracker')
	capture in_box grep -E '^[0-9]+:(memory)?:.*/kubepods' "/proc/$vmm/cgroup"
	contains "$output" "/pod$(pod_field a .metadata.uid)"
}

check_out_of_memory() {
	create_pod a <<-END
		restartPolicy: Never
		containers:
		- $(container greedy 'mkfifo /tmp/go; echo ready; read -r _ </tmp/go; exec probe hold 300' "$(limit_of 64Mi)")
		- $(container modest "$idle" "$(limit_of 128Mi)")
	END
	await_ready a
	eventually pod_has_said a greedy ready
	# This process may go with the container.
	in_pod a greedy 'echo >/tmp/go' || :
	eventually gives 137 status_of a greedy .state.terminated.exitCode
	says OOMKilled status_of a greedy .state.terminated.reason
	says alive in_pod a modest 'echo alive'
}

# What a container reads of itself, in either version of cgroups: bytes, then nanoseconds.
own_figures='cd /sys/fs/cgroup
	if [ -f memory.current ]; then
		echo $(($(cat memory.current) - $(sed -n "s/^inactive_file //p" memory.stat))) $(sed -n "s/^usage_usec //p" cpu.stat)000
	else
		echo $(($(cat memory/memory.usage_in_bytes) - $(sed -n "s/^total_inactive_file //p" memory/memory.stat))) $(cat cpuacct/cpuacct.usage)
	fi'

reported_figures() {
	kubectl get --raw /api/v1/nodes/node1/proxy/stats/summary |
		jq -r --arg name "$1" '.pods[].containers[]? | select(.name == $name) | "\(.memory.workingSetBytes) \(.cpu.usageCoreNanoSeconds)"'
}

is_within_a_quarter() { [ $((4 * $1)) -ge $((3 * $2)) ] && [ $((4 * $1)) -le $((5 * $2)) ]; }

# figures_agree CONTAINER BYTES NANOSECONDS
figures_agree() {
	# shellcheck disable=SC2046 # two numbers
	set -- "$@" $(reported_figures "$1")
	[ $# = 5 ] && is_within_a_quarter "$4" "$2" && is_within_a_quarter "$5" "$3"
}

check_statistics() {
	# Each spends so many seconds of CPU, and then rests.
	spend='(ulimit -t $seconds; while :; do :; done); exec probe hold $mib'
	start_pod a <<-END
		containers:
		- $(container small "seconds=6 mib=40; $spend" "$(limit_of 128Mi)")
		- $(container large "seconds=3 mib=150; $spend" "$(limit_of 256Mi)")
	END
	for name in small large; do
		eventually pod_has_said a $name holding
		capture in_pod a $name "$own_figures"
		# The kubelet's figures are some seconds old.
		# shellcheck disable=SC2086 # two numbers
		(eventually figures_agree $name $output) || fail "$name reads $output, but the kubelet has $(reported_figures $name)"
	done
}

has_event() { kubectl events --for "pod/$1" | grep -qi -- "$2"; }

check_refusals() {
	has_vms || return 0
	for kind in Network PID IPC; do
		pod=host-$(echo $kind | tr '[:upper:]' '[:lower:]')
		lines "host$kind: true" "containers: [$(container main "$idle")]" | create_pod "$pod"
		eventually has_event "$pod" "$kind namespace"
	done
	runs_vms 0
	# It is privileged over its guest, and has none of the node's devices.
	echo "containers: [$(container main "$idle" 'securityContext: {privileged: true}')]" | start_pod a
	capture in_pod a main "mount -t tmpfs none /tmp && cat $boot_id"
	is_own_kernel "$output"
}

has_run_or_been_refused() { has_event "$1" 'Started\|FailedCreatePodSandBox'; }

# Whether such an annotation is refused or ignored, what it names must not be touched.
check_annotations() {
	has_vms || return 0
	mkdir bait
	lines '#!/bin/sh' "touch $PWD/bait/ran" >program
	chmod +x program
	number=0
	for annotation in "kernel: $PWD/program" "vmm: $PWD/program" "qemu-bin: $PWD/program" "firecracker-bin: $PWD/program" \
		"base-dir: $PWD/bait" "volume: '$PWD/bait:/bait'"; do
		number=$((number + 1)) pod=pod$number
		echo "containers: [$(container main "touch /bait/written; echo ready; $idle")]" | create_pod "$pod" "fcvm.$annotation"
		eventually has_run_or_been_refused "$pod"
		if has_event "$pod" Started; then eventually pod_has_said "$pod" main ready; else has_event "$pod" "fcvm.${annotation%%:*}"; fi
		kubectl delete pod "$pod"
	done
	is_silent ls bait
}

check_containerd_restart() {
	echo "containers: [$(container main "httpd -h /www; trap 'echo later' USR1; trap exit TERM; sleep 1d & while :; do wait; done")]" | start_pod a
	address=$(pod_field a .status.podIP)
	eventually gives hello fetch "http://$address/"
	in_pod a main 'echo kept >/tmp/file'
	for signal in TERM KILL; do
		kill_daemon containerd $signal
		says hello fetch "http://$address/"
		run_containerd
		eventually gives kept in_pod a main 'cat /tmp/file'
	done
	in_pod a main 'kill -USR1 1'
	eventually pod_has_said a main later
	says 0 status_of a main .restartCount
	runs_vms 1
}

# kill_task sandbox|container: the process that containerd knows as that.
kill_task() {
	for id in $(in_box ctr -n k8s.io container list -q "labels.\"io.cri-containerd.kind\"==$1"); do
		in_box ctr -n k8s.io task list | awk -v id="$id" '$1 == id && $3 == "RUNNING" { print $2 }'
	done >victims
	in_box kill -9 "$(head -n 1 victims)"
}

kinds_of_process() {
	in_box ps -e -o stat=,args= | awk '$1 !~ /^Z/ { sub(/.*\//, "", $2); print $2 }' | grep -E '^(fcvm|qemu-system|firecracker|containerd-shim)' | sort -u
}

start_victim() { lines "containers: [$(container one "$serve" "$in_volume"), $(container two "$idle")]" "$with_volume" | start_pod a; }

check_killed_processes() {
	start_victim
	for kind in container sandbox $(kinds_of_process); do
		echo "Killing: $kind"
		start_victim
		case $kind in
		container | sandbox) kill_task "$kind" ;;
		*) kill_every "$kind" ;;
		esac
		tidy >/dev/null
		is_clean
	done
}

# deploy VERSION
deploy() {
	members='readinessProbe: {httpGet: {port: 80}, periodSeconds: 3, timeoutSeconds: 10}, resources: {limits: {memory: 64Mi}}'
	apply <<-END
		apiVersion: apps/v1
		kind: Deployment
		metadata: {name: web}
		spec:
		  selector: {matchLabels: {app: web}}
		  template:
		    metadata: {labels: {app: web}}
		    spec:
		      runtimeClassName: fcvm
		      containers: [$(container main "echo $1 >/www/version; $serve" "$members")]
		      tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 1}]
		      topologySpreadConstraints:
		      - maxSkew: 1
		        topologyKey: kubernetes.io/hostname
		        whenUnsatisfiable: DoNotSchedule
		        nodeTaintsPolicy: Honor
		        labelSelector: {matchLabels: {app: web}}
	END
	await_rollout
}

await_rollout() { kubectl rollout status deployment web --timeout 600s >/dev/null; }

scale_to() {
	kubectl scale deployment web --replicas "$1" >/dev/null
	await_rollout
}

# ready_on NODE: the names of the Deployment's pods.
ready_on() {
	kubectl get pods -l app=web --field-selector "spec.nodeName=$1" -o json |
		jq -r '.items[] | select(.status.containerStatuses[0].ready and (.metadata.deletionTimestamp | not)) | .metadata.name'
}

count_on() { ready_on "$1" | wc -l; }
pod_count() { kubectl get pods -l app=web -o name | wc -l; }
backend_count() { in_box iptables-save -t nat | grep -c 'default/web.*-j DNAT'; }

# answers PATH COUNT: the different ones that the Service gives to a pod on node1.
answers() { in_pod client main "for _ in \$(seq $2); do wget -q -O - http://$service/$1 || echo failed; done" | sort -u; }

test_deployment_on_two_nodes() {
	start_cluster 2
	lines 'nodeName: node1' "containers: [$(container main "$idle" "$(limit_of 64Mi)")]" | start_pod client
	deploy first
	create_service web
	scale_to 2
	eventually gives 2 backend_count
	equal "$(count_on node1) $(count_on node2)" '1 1'
	says "$({ ready_on node1 && ready_on node2; } | sort)" answers '' 40

	scale_to 20
	eventually gives 20 backend_count
	at_least "$(count_on node2)" 5
	runs_vms $(($(count_on node1) + 1))
	says first answers version 40

	deploy second
	eventually gives 20 pod_count
	eventually gives 20 backend_count
	says second answers version 40

	"$tests/lib/box" down node2
	patience=600 eventually gives 20 count_on node1
	eventually gives 20 backend_count
	says second answers version 40
	runs_vms 21

	# No kubelet will confirm the end of these.
	kubectl delete pods --field-selector spec.nodeName=node2 --force 2>/dev/null
	tidy
	is_clean
}
