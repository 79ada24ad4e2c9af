# shellcheck source=scripts/lib/new-vm.sh
. "$libexec/lib/new-vm.sh"

usage="Usage: fcvm create [OPTION...] IMAGE [--] [COMMAND...]
Make a VM for \`fcvm start\`, and print its id.

$image_usage"

option() { image_option; }

last_operand=1
parse "$@"
shift "$parsed"
if [ "${1-}" = -- ]; then shift; fi
take_image
create_vm "$@"
