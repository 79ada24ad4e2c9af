# What may stand as each operand and each flag's value. These print candidates, one a line, and a
# line "<files>" or "<directories>" where the shell should add those.

words() { printf '%s\n' "$@"; }
running_vms() { "$bin/fcvm-ctl" list --format '{{.Names}}'; }
all_vms() { "$bin/fcvm-ctl" list --all --format '{{.Names}}'; }
snapshots() { "$bin/fcvm-ctl" snapshot-list --quiet; }
volumes() { "$bin/fcvm-ctl" volume-list --quiet; }
images() { "$bin/fcvm-image" list | awk 'NR > 1 { print $2 == "<none>" ? $3 : $1 ":" $2 }'; }

# operand_candidates VERB NUMBER
operand_candidates() {
	case $1:$2 in
	exec:1 | fork:1 | port:1 | snapshot-create:1 | kill:* | stats:* | stop:*) running_vms ;;
	logs:1 | inspect:* | rm:* | wait:*) all_vms ;;
	run:1 | pull:1 | tag:[12] | import:2 | rmi:*) images ;;
	snapshot-export:1 | snapshot-serve:1 | snapshot-rm:* | snapshot-verify:*) snapshots ;;
	volume-inspect:* | volume-rm:*) volumes ;;
	import:1) words '<files>' ;;
	cp:[12]) words '<files>' && running_vms | sed 's/$/:/' ;;
	esac
}

# value_candidates VERB FLAG VALUE, the last as --help has it.
value_candidates() {
	case $1:$2:$3 in
	*:--network:* | *:--net:*) words rootless bridged none ;;
	*:--pull:*) words missing always never ;;
	*:--platform:*) words linux/amd64 linux/arm64 ;;
	*:--kernel-profile:*) words minimal nested && ls "$("$bin/fcvm-ctl" config store)/profiles" ;;
	setup:--base:*) words full ;;
	*:--snapshot:*) snapshots ;;
	*:--map:* | *:HOST:GUEST*) words '<files>' && volumes | sed 's/$/:/' ;;
	*:VM) running_vms ;;
	*:PID) "$bin/fcvm-ctl" list --format '{{.pid}}' ;;
	*:SIGNAL) words HUP INT QUIT KILL USR1 USR2 TERM CONT STOP WINCH ;;
	*:TEMPLATE) words json ;;
	ls:*:KEY=VALUE) words id= name= label= status= health= exited= ancestor= ;;
	*:FILE | *:FILE[[:]* | *:DEB) words '<files>' ;;
	*:DIR | *:DIR:*) words '<directories>' ;;
	*'|'*) words "$3" | tr '|' '\n' ;;
	esac
}
