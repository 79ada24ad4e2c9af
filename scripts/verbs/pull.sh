# shellcheck source=scripts/lib/image.sh
. "$libexec/lib/image.sh"

usage="Usage: fcvm pull [OPTION...] IMAGE
Add an image from a registry, an archive, Podman or Docker, and print its id.

$pull_usage"

option() { pull_option; }

parse "$@"
need_operands 1 1 'one image'
eval "set -- $operands"
! is_local_only "$1" || die "$1 is in no registry; \`fcvm setup\` makes the built-in image"
fetch_image "$1" || exit 125
