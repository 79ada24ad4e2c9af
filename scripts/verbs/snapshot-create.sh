usage="Usage: fcvm snapshot create (VM | --name VM | --pid PID) --tag TAG
Snapshot a running VM, which carries on.

      --tag TAG               The snapshot's name
      --compress              Store its memory in zstd chunks
      --name VM               The VM, by name or id
      --pid PID               The VM, by its runner's process id"

has_vm=
unset tag

option() {
	case $flag in
	--tag) take_value && tag=$value ;;
	--compress) pass --compress ;;
	--name | --pid) pass_value "$flag" && has_vm=yes ;;
	*) return 1 ;;
	esac
}

parse "$@"
if [ "$has_vm" ]; then
	need_operands 0 0 'one VM'
else
	need_operands 1 1 'one VM'
	eval "pass --name $operands"
fi
[ "${tag+given}" ] || die 'expected --tag TAG; see `fcvm snapshot create --help`'
eval "exec \"\$bin/fcvm-ctl\" snapshot-create $passed -- \"\$tag\""
