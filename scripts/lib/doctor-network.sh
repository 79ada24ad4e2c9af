# Doctor's checks of networks.

# The command that ends an error of fcvm-net, if one does.
remedy_in() {
	case $1 in
	*'fcvm apparmor`') apparmor_remedy ;;
	*'install the package '*) install_command "${1##* }" ;;
	*'; run `'*) echo "${1##*; run \`}" | sed "s/\`//; s/sudo /$sudo/g" ;;
	esac
}

# What a runner says to the keeper, which reports only then what went wrong after its first line.
raise_network='[ "${FCVM_NET_FD-}" ] || exit 0
	trap "" PIPE
	{ read -r _; echo up >&0 2>/dev/null; read -r answer; } <&"$FCVM_NET_FD"
	[ "$answer" = ok ] || { echo "${answer#error }"; exit 1; }'

# try_network NAME DETAIL CONSEQUENCE OPTION...
try_network() {
	name=$1 detail=$2 consequence=$3
	shift 3
	if problem=$("$bin/fcvm-net" "$@" sh -c "$raise_network" 2>&1 3>&- 4>&-); then
		report "$name" ok "$detail"
	else
		problem=${problem#fcvm-net: }
		report "$name" warning "$consequence: ${problem%%; *}" "$(remedy_in "$problem")"
	fi
}

# Prints FAMILY TABLE CHAIN for a chain that drops what is forwarded, in a table with no rule for us.
find_dropping_chain() {
	nft list ruleset 2>/dev/null | awk '
		$1 == "table" { table = $2 " " $3; is_ipv4 = $2 == "ip" || $2 == "inet"; found = ""; knows_us = 0 }
		$1 == "chain" { chain = $2 }
		/hook forward .*policy drop/ && is_ipv4 { found = table " " chain }
		/"fcvm-/ { knows_us = 1 }
		/^}/ && found && !knows_us { print found; exit }'
}

# drops_forwarded PROGRAM, which is a kind of iptables.
drops_forwarded() {
	rules=$("$1" -S 2>/dev/null) || return
	case $rules in
	*' fcvm-+ '*) return 1 ;;
	*'-P FORWARD DROP'*) tool=$1 ;;
	*) return 1 ;;
	esac
}

check_bridged() {
	replies='-m conntrack --ctstate RELATED,ESTABLISHED,DNAT'
	# Asking the older kind would load its modules.
	if drops_forwarded iptables || { grep -qs filter /proc/net/ip_tables_names && drops_forwarded iptables-legacy; }; then
		report bridged warning "the FORWARD policy of $tool drops bridged VMs' packets" \
			"$tool -I FORWARD -i fcvm-+ -j ACCEPT && $tool -I FORWARD -o fcvm-+ $replies -j ACCEPT"
	elif chain=$(find_dropping_chain) && [ "$chain" ]; then
		report bridged warning "the policy of nftables chain $chain drops bridged VMs' packets" \
			"nft 'insert rule $chain iifname \"fcvm-*\" accept; insert rule $chain oifname \"fcvm-*\" ct status snat,dnat accept'"
	else
		report bridged ok 'no FORWARD policy drops their packets'
	fi
}

check_network() {
	try_network tap 'VMs get a network card in a namespace of their own' 'VMs get no network card' --require-tap
	try_network rootless 'VMs get a network through slirp4netns' 'VMs get no network' --network rootless
	PATH=$PATH:/usr/sbin:/sbin
	[ "$sudo" ] || check_bridged
}
