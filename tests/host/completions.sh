# Completions: the helper's candidates, and what Tab does in each real shell.

# offers 'CANDIDATE...' WORD...: in any order, with the first line of the answer before them.
offers() {
	expected=$1
	shift
	exits 0 fcvm __complete "$@"
	equal "$(cat err)" ''
	equal "$({ head -n 1 out && sed 1d out | cut -f 1 | sort; } | xargs)" "$expected"
}

fill_store() {
	start_idle web
	mkdir "$FCVM_BASE_DIR/vms/worn"
	echo '{"format": 1, "vm_id": "abcd", "name": "worn", "status": "exited"}' >"$FCVM_BASE_DIR/vms/worn/vm.json"
	fcvm volume create data >/dev/null
}

test_verbs_are_offered() {
	offers 'words start stats stop' st
	offers 'words snapshot snapshots' help sn
	offers 'words rm run' snapshot r
	offers 'words create inspect list ls prune rm' volume ''
	offers 'words df events info prune' system ''
	offers 'words --version' --v
	offers words frobnicate ''
	for group in '' snapshot volume network image container system podman; do
		for verb in $(fcvm __complete ${group:+"$group"} '' | sed 1d); do
			exits 0 fcvm ${group:+"$group"} "$verb" --help
		done
	done
}

test_flags_and_fixed_values_are_offered() {
	offers 'words --for-shutdown --help --signal --time --timeout --version -s -t' stop -
	offers 'words --dns-opt --dns-option' container run --dns-o
	offers 'words --tls-verify=false' pull --tls-verify=
	prints "$(lines words "$(printf -- '--nfs\tMount an NFS export; this rules out a snapshot')")" fcvm __complete run --nf
	offers 'words firecracker qemu' run --vmm ''
	offers 'words --net=bridged' fork --net=b
	offers 'words shared uffd' snapshot serve --memory ''
	offers 'words disk local' volume create -d ''
	offers 'words label= until=' container prune --filter ''
	offers 'words TERM' kill -s T
	offers files load -i ''
	offers 'directories --cert-dir=' pull --cert-dir=c
	offers words run --name ''
}

test_names_are_offered() {
	fill_store
	offers 'words web' stop ''
	offers 'words web worn' rm -f web w
	offers 'words web' exec -itw /tmp ''
	offers 'words web' exec -w/tmp ''
	offers 'words web' snapshot create --tag t --name ''
	offers "words $(field web .pid)" exec --pid "$(field web .pid)"
	offers 'words fcvm:busybox' run --rm -e A=1 --cpus=2 fcvm:b
	offers 'words fcvm:busybox' image rm fcvm
	offers 'words idle' snapshot run --snapshot ''
	offers 'words idle' snapshot export -o file ''
	offers 'words data' volume rm ''
	fcvm network create back >/dev/null
	offers 'words back' network rm ''
	offers 'words back bridged' run --network b
	offers 'words healthy' wait --condition h
	offers 'words fcvm:busybox' image inspect fcvm
	offers 'files data:' run -v ''
	offers 'files web: worn:' cp ''
	# What follows is the guest's command.
	offers words exec web ''
	offers words exec --name web ''
	offers words exec web ls -
	offers words run fcvm:busybox -
}

test_broken_store_is_silent() {
	echo '{"format": 2}' >store.json
	FCVM_BASE_DIR=$PWD offers words stop ''
}

# Types each line of the file keys into the interactive shell $@, with "|" for Tab. There fcvm is a
# function, which adds its arguments to the file entered.
type_into() {
	{ tr '|' '\t' <keys && echo exit; } | LC_ALL=C.UTF-8 TERM=xterm script -qec "$*" /dev/null >screen || :
}

# completes TYPED ARGUMENTS: the latter parted by commas.
completes() {
	lines "fcvm $1" >>keys
	lines "$2," >>expected
}

check_shell() {
	fill_store
	mkdir certs
	touch 'my archive.tar' certificate
	completes 'sto|we|' stop,web
	completes 'snapshot ver|i|' snapshot,verify,idle
	completes 'rm wo|' rm,worn
	completes 'run --hugep|--vmm q|--network=br|fcvm:b|ls' run,--hugepages,--vmm,qemu,--network=bridged,fcvm:busybox,ls
	completes "run -e 'A=b c' fcv|" 'run,-e,A=b c,fcvm:busybox'
	completes 'run -v dat|/data' run,-v,data:/data
	completes 'cp we|/etc my|' 'cp,web:/etc,my archive.tar'
	completes 'ls -f anc|x' ls,-f,ancestor=x
	completes 'load --input=my|' 'load,--input=my archive.tar'
	completes 'pull --cert-dir cert|x' pull,--cert-dir,certs/x
	completes 'stop my|' stop,my
	completes "exec -e '\$(touch ran)' we|" 'exec,-e,$(touch ran),web'
	completes "load -i '\$(touch ran)|'" 'load,-i,$(touch ran)'
	type_into "$@"
	equal "$(cat entered)" "$(cat expected)"
	[ ! -e ran ] || fail 'a word was run'
}

recorder='fcvm() { printf %s, "$@" >>entered; echo >>entered; }'

test_bash() {
	lines "$recorder" '. "$TEST_PREFIX/share/bash-completion/completions/fcvm"' >bashrc
	check_shell bash --rcfile bashrc -i
}

test_zsh() {
	lines "$recorder" 'fpath=("$TEST_PREFIX/share/zsh/site-functions" $fpath)' 'autoload compinit && compinit -uD' >.zshrc
	export ZDOTDIR="$PWD"
	check_shell zsh -di
}

test_fish() {
	# With this directory there, fish starts no job to make completions from every manual.
	mkdir -p "$HOME/.config/fish" "$HOME/.local/share/fish/generated_completions"
	unset XDG_DATA_HOME
	lines 'function fcvm; printf %s, $argv >>entered; echo >>entered; end' >"$HOME/.config/fish/config.fish"
	export XDG_DATA_DIRS="$TEST_PREFIX/share"
	check_shell fish -i
}
