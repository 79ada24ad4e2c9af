# Pods and containers that start from a snapshot in a registry.

# shellcheck source=tests/lib/engines.sh
. "$tests/lib/engines.sh"
# shellcheck source=tests/lib/kubernetes.sh
. "$tests/lib/kubernetes.sh"

# It is slow to start, and only its memory has its word.
app='trap exit TERM; word=$(head -c 8 /dev/urandom | md5sum | cut -c 1-32); sleep 30; mkdir /www/cgi-bin; ln -s /etc/hostname /www/name
	printf "#!/bin/sh\necho; echo \$WORD" >/www/cgi-bin/word; chmod +x /www/cgi-bin/word; WORD=$word httpd -h /www
	trap "echo \$word" USR1; echo serving; sleep 1d & while :; do wait; done'

# open_registry ADDRESS: in the present box, for all of them. It takes $certificate.
open_registry() {
	start_registry "$tests/lib/box" in "$box" env "REGISTRY_HTTP_ADDR=$1:5001" \
		"REGISTRY_HTTP_TLS_CERTIFICATE=$certificate" REGISTRY_HTTP_TLS_KEY=key.pem
	for node in $boxes; do
		lines "FCVM_OCI_SNAPSHOTS=$registry/team" "SSL_CERT_FILE=$certificate" | "$tests/lib/box" in "$node" tee -a /etc/fcvm/oci.conf >/dev/null
	done
	cp -al "$FCVM_BASE_DIR" builder
	builder=$PWD/builder
	build pull -q --tls-verify=false "$image" >/dev/null
}

# fcvm on a machine of its own, as in CI.
build() { with_store env "FCVM_BASE_DIR=$builder" "SSL_CERT_FILE=$certificate" fcvm "$@"; }

has_served() { build logs "$1" | grep -q serving; }

# push_source NAME: ends the VM source, and sets $reference.
push_source() {
	reference=$registry/team/$1:1
	build snapshot create source --tag "$1" >/dev/null
	build rm -f source >/dev/null
	build snapshot push "$1" "$reference" >/dev/null
}

# publish_app [OPTION...]: sets $word too. The snapshot is of a clone, so a node's pods share a memory server for good.
publish_app() {
	build run -d --rm --name first -m 224m --network none "$@" "$image" sh -c "$app" >/dev/null
	eventually has_served first
	word=$(build exec first wget -q -O - http://127.0.0.1/cgi-bin/word)
	at_least "${#word}" 32
	build snapshot create first --tag base >/dev/null
	build rm -f first >/dev/null
	build snapshot run --snapshot base -d --rm --name source --network none >/dev/null
	push_source app
}

start_warm_cluster() {
	has_vms || skip 'runc has no snapshots'
	start_cluster "$1"
	certificate=$PWD/certificate.pem
	open_registry 192.168.77.1
	publish_app
}

probe='readinessProbe: {httpGet: {port: 80}, periodSeconds: 2, timeoutSeconds: 10}'

word_of() { fetch "http://$(pod_field "$1" .status.podIP)/cgi-bin/word"; }
has_event() { kubectl events --for "pod/$1" | grep -q -- "$2"; }

test_pods() {
	start_warm_cluster 1
	run_checks mounts restart first_pod_deleted refusals restricted
}

check_mounts() {
	kubectl create configmap settings --from-literal key=one >/dev/null
	kubectl create secret generic password --from-literal key=two >/dev/null
	create_service other
	mounts='volumeMounts: [{name: settings, mountPath: /settings}, {name: password, mountPath: /password}, {name: scratch, mountPath: /tmp}]'
	start_pod a "fcvm.snapshot: '$reference'" <<-END
		containers: [$(container main "$app" "$probe, $mounts, resources: {limits: {memory: 96Mi}}")]
		volumes: [{name: settings, configMap: {name: settings}}, {name: password, secret: {secretName: password}}, {name: scratch, emptyDir: {}}]
	END
	says "$word" word_of a
	address=$(pod_field a .status.podIP)
	says a fetch "http://$address/name"
	says "$(lines a onetwodefault 100663296 "$service")" in_pod a main 'hostname; cat /settings/key /password/key /var/run/secrets/*/*/namespace
		echo; cat /sys/fs/cgroup/memory.max; echo "$OTHER_SERVICE_HOST"; echo kept >/tmp/file'
	says "$address" in_pod a main 'hostname -i'
	says kept in_box sh -c 'cat /var/lib/kubelet/pods/*/volumes/*empty-dir/scratch/file'
	kubectl patch configmap settings -p '{"data": {"key": "three"}}' >/dev/null
	eventually gives three in_pod a main 'cat /settings/key'
	in_pod a main 'kill -USR1 1'
	eventually gives "$word" kubectl logs a
	exits 0 in_terminal expect:/dev/pts/ -- kubectl exec -it a -- tty
	eventually has_figures
}

has_figures() {
	kubectl get --raw /api/v1/nodes/node1/proxy/stats/summary | jq -e '.pods[].containers[]? | select(.name == "main") | .memory.workingSetBytes > 0'
}

check_restart() {
	lines "containers: [$(container main "$app" "$probe, resources: {limits: {memory: 96Mi}}")]" | start_pod a "fcvm.snapshot: '$reference'"
	address=$(pod_field a .status.podIP)
	in_pod a main 'kill 1' || :
	eventually gives true status_of a main '.restartCount > 0 and .ready'
	[ "$(status_of a main .restartCount)" = 1 ] || fail "$(status_of a main '.lastState | tojson')" "$(kubectl logs a --previous)"
	says "$address" pod_field a .status.podIP
	capture word_of a
	at_least "${#output}" 32
	differ "$output" "$word"
}

check_first_pod_deleted() {
	for pod in a b; do lines "containers: [$(container main "$app" "$probe")]" | start_pod $pod "fcvm.snapshot: '$reference'"; done
	differ "$(in_pod a main 'head -c 16 /dev/urandom | md5sum')" "$(in_pod b main 'head -c 16 /dev/urandom | md5sum')"
	server=$(in_box pgrep -x fcvm-uffd)
	omits kubepods in_box cat "/proc/$server/cgroup"
	kubectl delete pod a --timeout 100s
	runs_vms 1
	says "$word" word_of b
	says "$server" in_box pgrep -x fcvm-uffd
	says 0 status_of b main .restartCount
}

check_refusals() {
	lines "containers: [$(container main "$app")]" | create_pod stranger "fcvm.snapshot: '$registry/team-b/app:1'"
	lines "containers: [$(container main "$app" 'env: [{name: MODE, value: other}], securityContext: {runAsUser: 33}')]" |
		create_pod changed "fcvm.snapshot: '$reference'"
	lines "containers: [$(container main "$app"), $(container sidecar "$idle")]" | create_pod two "fcvm.snapshot: '$reference'"
	eventually has_event stranger 'team-b/app:1 is not allowed here'
	eventually has_event changed 'container "main" cannot .* the variables MODE; the user (33:33, not 0:0)'
	eventually has_event two 'container "sidecar" cannot .* has one container, which is "main"'
}

# The seccomp profile is taken from a pod that has it, as docs/engines.md says.
check_restricted() {
	app='trap exit TERM; head -c 8 /dev/urandom | md5sum >/dev/shm/word; echo serving; sleep 1d & wait'
	rights='securityContext: {runAsNonRoot: true, runAsUser: 33, allowPrivilegeEscalation: false, readOnlyRootFilesystem: true,'
	rights="$rights capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}"
	lines "containers: [$(container main "$app" "$rights")]" | start_pod cold
	id=$(status_of cold main '.containerID | ltrimstr("containerd://")')
	in_box ctr -n k8s.io container info --spec "$id" | jq .linux.seccomp >profile.json
	build run -d --rm --name source -m 224m --network none -u 33 --cap-drop ALL --security-opt no-new-privileges \
		--security-opt seccomp=profile.json "$image" sh -c "$app" >/dev/null
	eventually has_served source
	word=$(build exec source cat /dev/shm/word)
	push_source restricted
	lines "containers: [$(container main "$app" "$rights")]" | start_pod a "fcvm.snapshot: '$reference'"
	says "$word" in_pod a main 'cat /dev/shm/word; ! touch /tmp/file 2>/dev/null'
}

test_deployment_on_two_nodes() {
	start_warm_cluster 2
	apply <<-END
		apiVersion: apps/v1
		kind: Deployment
		metadata: {name: web}
		spec:
		  replicas: 0
		  selector: {matchLabels: {app: web}}
		  template:
		    metadata: {labels: {app: web}, annotations: {fcvm.snapshot: '$reference'}}
		    spec:
		      runtimeClassName: fcvm
		      containers: [$(container main "$app" "$probe")]
		      topologySpreadConstraints:
		      - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}
	END
	kubectl scale deployment web --replicas 10 >/dev/null
	kubectl rollout status deployment web --timeout 600s >/dev/null
	kubectl get pods -o json | jq -r '.items[] | "\(.metadata.name) \(.status.podIP) \(.status.containerStatuses[0].restartCount)"' >replicas
	equal "$(wc -l <replicas)" 10
	while read -r name address restarts; do
		equal "$(fetch "http://$address/name" "http://$address/cgi-bin/word" </dev/null) $restarts" "$(lines "$name" "$word 0")"
	done <replicas
	for box in $boxes; do runs_vms 5; done
	tidy
	for box in $boxes; do is_clean; done
}

test_podman() {
	has_vms || skip 'runc has no snapshots'
	start_podman
	make_certificate
	certificate=$PWD/certs/ca.crt
	open_registry 127.0.0.1
	publish_app -t --cap-drop AUDIT_WRITE --cap-drop NET_RAW
	set -- -t --annotation "fcvm.snapshot=$reference" --http-proxy=false "$image" sh -c "$app"
	exits 126 engine run --rm "$@"
	contains "$(cat err)" 'they differ in the seccomp profile'
	engine run -d --name a --hostname own -p 8080:80 --security-opt seccomp=unconfined "$@" >/dev/null
	says "own$word" fetch http://127.0.0.1:8080/name http://127.0.0.1:8080/cgi-bin/word
	engine kill -s USR1 a >/dev/null
	eventually gives "$(printf '%s\r' "$word")" engine logs a
	engine stop a >/dev/null
	engine start a >/dev/null
	says "$word" fetch http://127.0.0.1:8080/cgi-bin/word
	engine rm -f a >/dev/null
	is_clean
}
