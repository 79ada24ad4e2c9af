# A cluster of one or two boxes. It admits anyone who has its one token, and nothing outside can reach it.

need_kubernetes() { [ -x "$engines/kubernetes/bin/kubelet" ] || skip 'there is no micromamba, to fetch Kubernetes with'; }

kubectl() { "$tests/lib/box" in "$cluster/node1" kubectl "$@"; }

# address_node NUMBER: its eth0 is a bridge, since a veth pair would go with the other node, and take the address along.
address_node() {
	other=$((3 - $1))
	in_box sh -es <<-END
		ip link add eth0 address 02:00:00:00:00:0$1 type bridge
		ip address add 192.168.77.$1/24 dev eth0
		ip link set eth0 up
		ip route add 10.244.$other.0/24 via 192.168.77.$other
		ip route add 10.96.0.0/16 dev eth0
		echo 1 >/proc/sys/net/ipv4/ip_forward
	END
}

join_nodes() {
	ip link add cable netns "$(cat node1/pid)" type veth peer name cable netns "$(cat node2/pid)"
	for node in node1 node2; do "$tests/lib/box" in $node ip link set cable master eth0 up; done
}

make_credentials() {
	openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -subj /CN=cluster -days 2 \
		-addext subjectAltName=IP:192.168.77.1,IP:10.96.0.1 2>/dev/null
	token=$(openssl rand -hex 16)
	echo "$token,admin,admin,system:masters" >tokens.csv
	cat >kubeconfig <<-END
		apiVersion: v1
		kind: Config
		current-context: test
		contexts: [{name: test, context: {cluster: test, user: admin}}]
		clusters: [{name: test, cluster: {server: "https://192.168.77.1:6443", certificate-authority: $PWD/certificate.pem}}]
		users: [{name: admin, user: {token: "$token"}}]
	END
}

start_control_plane() {
	make_credentials
	daemon etcd etcd --data-dir /run/etcd --unsafe-no-fsync
	daemon apiserver kube-apiserver --etcd-servers http://127.0.0.1:2379 --bind-address 192.168.77.1 --advertise-address 192.168.77.1 \
		--tls-cert-file certificate.pem --tls-private-key-file key.pem --token-auth-file tokens.csv --authorization-mode RBAC \
		--service-account-key-file key.pem --service-account-signing-key-file key.pem --service-account-issuer https://192.168.77.1:6443 \
		--service-cluster-ip-range 10.96.0.0/16 --kubelet-preferred-address-types InternalIP --allow-privileged
	eventually kubectl get --raw /readyz
	set -- --kubeconfig kubeconfig --leader-elect=false --secure-port 0
	daemon scheduler kube-scheduler "$@"
	daemon controllers kube-controller-manager "$@" --service-account-private-key-file key.pem --root-ca-file certificate.pem \
		--flex-volume-plugin-dir /var/lib/flex --node-monitor-grace-period 30s
}

# start_kubelet NUMBER
start_kubelet() {
	in_box sh -c '[ ! -w /proc/sys/vm/swappiness ] && [ "$(stat -f -c %T /proc/sys/kernel/panic)" = tmpfs ]' ||
		fail "this box would let a kubelet change the machine's sysctls"
	put /etc/kubelet.yaml <<-END
		apiVersion: kubelet.config.k8s.io/v1beta1
		kind: KubeletConfiguration
		containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
		cgroupDriver: cgroupfs
		protectKernelDefaults: true
		oomScoreAdj: 0
		failSwapOn: false
		volumePluginDir: /var/lib/flex
		authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
		authorization: {mode: AlwaysAllow}
		imageGCHighThresholdPercent: 100
		evictionHard: {memory.available: 50Mi}
		syncFrequency: 3s
		nodeStatusUpdateFrequency: 5s
		nodeLeaseDurationSeconds: 20
	END
	daemon kubelet kubelet --config /etc/kubelet.yaml --kubeconfig kubeconfig --node-ip "192.168.77.$1"
	# The zeros leave the machine's settings of connection tracking alone.
	daemon proxy kube-proxy --kubeconfig kubeconfig --proxy-mode iptables --cluster-cidr 10.244.0.0/16 --oom-score-adj 0 \
		--conntrack-max-per-core 0 --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0
}

is_schedulable() { gives True: kubectl get node "$1" -o 'jsonpath={.status.conditions[?(@.type=="Ready")].status}:{.spec.taints}'; }

# start_cluster NODES: leaves $box at node1.
start_cluster() {
	need_kubernetes
	cluster=$PWD
	for number in $(seq "$1"); do
		open_box "node$number"
		address_node "$number"
		[ "$number" = 1 ] || join_nodes
		start_cri "$number"
		[ "$number" != 1 ] || start_control_plane
		start_kubelet "$number"
	done
	box=$cluster/node1
	apply <"$TEST_PREFIX/share/fcvm/runtimeclass.yaml"
	for number in $(seq "$1"); do eventually is_schedulable "node$number"; done
	eventually kubectl get serviceaccount default
}

apply() { kubectl apply -f - >/dev/null; }

# create_pod NAME [ANNOTATIONS]: its input is the members of its spec, in YAML.
create_pod() {
	{
		lines 'apiVersion: v1' 'kind: Pod' "metadata: {name: $1, labels: {app: $1}, annotations: {${2-}}}" spec: '  runtimeClassName: fcvm'
		sed 's/^/  /'
	} | apply
}

start_pod() {
	create_pod "$@"
	await_ready "$1"
}

await_ready() {
	kubectl wait --for condition=Ready --timeout "${patience:-120}s" "pod/$1" >/dev/null || fail "$(kubectl events --for "pod/$1" | tail -n 6)"
}

# container NAME SCRIPT [MEMBERS]: prints one as YAML.
container() {
	printf '{name: %s, image: "%s", imagePullPolicy: IfNotPresent, command: [sh, -c, %s]%s}' \
		"$1" "$image" "$(jq -n --arg script "$2" '$script')" "${3:+, $3}"
}

idle='exec probe idle'
serve='hostname >/www/index.html; httpd -h /www; exec probe idle'

# pod_field POD JQ-FILTER
pod_field() { kubectl get pod "$1" -o json | jq -r "$2"; }

# status_of POD CONTAINER JQ-FILTER
status_of() { pod_field "$1" ".status | .containerStatuses + .initContainerStatuses | .[] | select(.name == \"$2\") | $3"; }

# in_pod POD CONTAINER SCRIPT
in_pod() { kubectl exec "$1" -c "$2" -- sh -c "$3"; }

# pod_has_said POD CONTAINER LINE
pod_has_said() { kubectl logs "$1" -c "$2" | grep -qx -- "$3"; }

# create_service NAME: for the pods with that label. Sets $service to its address.
create_service() {
	kubectl create service clusterip "$1" --tcp 80:80 >/dev/null
	service=$(kubectl get service "$1" -o 'jsonpath={.spec.clusterIP}')
}

has_no_sandboxes() { [ ! "$(in_box ctr -n k8s.io task list -q)" ]; }

tidy() {
	kubectl delete deployments,pods,secrets,configmaps,services --field-selector metadata.name!=kubernetes --grace-period 1 --timeout 180s
	eventually has_no_sandboxes
}
