# The options of a VM's network, which the verbs that start one share.

reach_usage="      --network, --net MODE   rootless (the default), bridged or none
  -p, --publish LIST          Pass host ports on, each as [[ADDRESS:]HOST:]GUEST[/udp]
      --host-port LIST        Let the guest reach these ports of the host's loopback
      --host-access           Let it reach all of them
      --no-host-access        Keep it from the host's other addresses too
      --allow-egress LIST     Let it connect only to these, each as NETWORK[:PORT]"

network_usage="$reach_usage
      --dns ADDRESS           Use this name server
      --dns-search DOMAIN     Search this domain
      --dns-option, --dns-opt OPTION
                              Set this option of the resolver
      --add-host NAME:ADDRESS Add a line to /etc/hosts
      --http-proxy            Pass proxy variables on even with passwords; =false passes none"

for_network=' --network default'

pass_to_network() { pass_to for_network "$@"; }

reach_option() {
	case $flag in
	--network | --net) take_value && pass_to_network --network "$value" ;;
	-p | --publish) take_value && pass_to_network --publish "$value" ;;
	--allow-egress | --host-port) take_value && pass_to_network "$flag" "$value" ;;
	--host-access) if take_boolean; then pass_to_network "$flag"; else pass_to_network --host-port none; fi ;;
	--no-host-access) if take_boolean; then pass_to_network "$flag"; else pass_to_network --default-host-access; fi ;;
	*) return 1 ;;
	esac
}

network_option() {
	case $flag in
	--dns | --dns-search | --dns-option | --add-host) pass_value "$flag" ;;
	--dns-opt) pass_value --dns-option ;;
	--http-proxy) if take_boolean; then pass "$flag"; else pass --no-http-proxy; fi ;;
	*) reach_option ;;
	esac
}
