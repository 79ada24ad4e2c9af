# shellcheck source=scripts/lib/registry.sh
. "$libexec/lib/registry.sh"

usage="Usage: fcvm push [OPTION...] IMAGE [DESTINATION]
Send an image to a registry, and print the digest of its manifest.

      --digestfile FILE       Write the digest to this file too
$registry_usage"

digest_file=''

option() {
	case $flag in
	--digestfile) take_value && digest_file=$value ;;
	*) registry_option_to passed ;;
	esac
}

parse "$@"
need_operands 1 2 'an image, and perhaps a destination'
[ "$digest_file" ] || hand_over fcvm-image push

# After Ctrl-C, this shell waits while the program finishes its chunk.
trap 'trap - INT && kill -INT $$' INT
# The program is confined to the store, so the file is written here. As in Podman, it has no newline.
digest=$(hand_over fcvm-image push) || exit 125
{ printf %s "$digest" >"$digest_file"; } 2>/dev/null || die "the image was pushed as $digest, but $digest_file cannot be written"
echo "$digest"
