# shellcheck source=scripts/lib/vm.sh
. "$libexec/lib/vm.sh"
# shellcheck source=scripts/lib/registry.sh
. "$libexec/lib/registry.sh"

usage="Usage: fcvm snapshot run (--snapshot TAG | --from REFERENCE | --pid SERVER) [OPTION...]
Start a clone of a snapshot.

      --snapshot TAG          The snapshot
      --from REFERENCE        One in a registry, which arrives while the clone runs
      --pid SERVER            The one that this \`fcvm snapshot serve\` serves
$vm_usage
      --pull POLICY           With --from: missing (the default), or always
$registry_usage"

has_snapshot='' from='' for_pull='' pull_policy=missing has_policy=''

pass_source() { pass "$1" "$value" && pass_to for_network "$1" "$value" && has_snapshot=yes; }

option() {
	case $flag in
	--snapshot) take_value && pass_source --snapshot ;;
	--pid) take_value && pass_source --server && may_claim=yes ;;
	--from) take_value && from=$value ;;
	--pull) take_value && pull_policy=$value has_policy=yes ;;
	--vmm) start_option && pass_to for_pull --vmm "$value" ;;
	--cold) start_option && pass_to for_pull "$switch" ;;
	*) start_option || registry_option_to for_pull ;;
	esac
}

# It comes before fcvm-net, whose namespace may not reach the registry.
take_from_registry() {
	[ ! "$has_snapshot" ] || die '--from rules out --snapshot and --pid'
	case $pull_policy in
	missing) pass_to for_pull --missing ;;
	always) ;;
	*) die "--pull: \"$pull_policy\" is not always or missing" ;;
	esac
	pass_to for_pull -- "$from"
	value=$(eval "\"\$bin/fcvm-image\" snapshot-pull --lazy $for_pull") || exit 125
	pass_source --snapshot
}

parse "$@"
need_operands 0 0 'no operand: a tag goes after --snapshot, and a reference after --from'
[ ! "$from" ] || take_from_registry
[ "$from" ] || [ ! "$has_policy" ] || die '--pull needs --from'
[ "$has_snapshot" ] || die 'expected --snapshot TAG or --from REFERENCE; `fcvm snapshots` lists the tags'
set --
start_vm "$@"
