# What may stand as each operand and each flag's value. These print candidates, one a line, and a
# line "<files>" or "<directories>" where the shell should add those.

words() { printf '%s\n' "$@"; }
running_vms() { "$bin/fcvm-ctl" list --format '{{.Names}}'; }
all_vms() { "$bin/fcvm-ctl" list --all --format '{{.Names}}'; }
snapshots() { "$bin/fcvm-ctl" snapshot-list --quiet; }
volumes() { "$bin/fcvm-ctl" volume-list --quiet; }
networks() { "$bin/fcvm-ctl" network-list --quiet; }
images() { "$bin/fcvm-image" list | awk 'NR > 1 { print $2 == "<none>" ? $3 : $1 ":" $2 }'; }

# operand_candidates VERB NUMBER
operand_candidates() {
	case $1:$2 in
	attach:1 | exec:1 | fork:1 | port:1 | top:1 | snapshot-create:1) running_vms ;;
	kill:* | pause:* | stats:* | stop:* | suspend:* | unpause:*) running_vms ;;
	commit:1 | export:1 | logs:1 | rename:1 | inspect:* | restart:* | rm:* | start:* | update:* | wait:*) all_vms ;;
	create:1 | run:1 | pull:1 | push:[12] | tag:[12] | commit:2 | import:2 | images:1 | image-inspect:* | rmi:* | save:*) images ;;
	snapshot-export:1 | snapshot-serve:1 | snapshot-rm:* | snapshot-verify:*) snapshots ;;
	volume-inspect:* | volume-rm:*) volumes ;;
	network-inspect:* | network-rm:*) networks ;;
	import:1) words '<files>' ;;
	cp:[12]) words '<files>' && all_vms | sed 's/$/:/' ;;
	esac
}

# value_candidates VERB FLAG VALUE, the last as --help has it.
value_candidates() {
	case $1:$2:$3 in
	*:--network:* | *:--net:*) words rootless bridged none && networks ;;
	fork:--network-from:*) networks ;;
	wait:--condition:*) words created running healthy unhealthy paused suspended exited removed ;;
	*:--restart:*) words no on-failure unless-stopped always ;;
	*:--pull:*) words missing always never ;;
	*:--platform:*) words linux/amd64 linux/arm64 ;;
	*:--kernel-profile:*) words minimal nested && ls "$("$bin/fcvm-ctl" config store)/profiles" ;;
	setup:--base:*) words full ;;
	volume-create:*:size=SIZE) words size= ;;
	*:--snapshot:*) snapshots ;;
	*:--map:* | *:HOST:GUEST*) words '<files>' && volumes | sed 's/$/:/' ;;
	*:VM) running_vms ;;
	*:PID) "$bin/fcvm-ctl" list --format '{{.pid}}' ;;
	*:SIGNAL) words HUP INT QUIT KILL USR1 USR2 TERM CONT STOP WINCH ;;
	*:TEMPLATE) words json ;;
	ls:*:KEY=VALUE)
		words id= name= label= status= health= exited= ancestor= before= since= network= volume= publish= expose= \
			restart-policy= should-start-on-boot=
		;;
	images:*:KEY=VALUE) words reference= dangling= label= before= since= until= ;;
	volume-ls:*:KEY=VALUE) words name= label= driver= dangling= ;;
	network-ls:*:KEY=VALUE) words name= id= label= dangling= driver= scope= type= ;;
	events:*:KEY=VALUE) words container= event= image= label= type= ;;
	*prune:*:KEY=VALUE) words until= label= ;;
	*:FILE | *:FILE[[:]* | *:DEB) words '<files>' ;;
	*:DIR | *:DIR:*) words '<directories>' ;;
	*'|'*) words "$3" | tr '|' '\n' ;;
	esac
}
