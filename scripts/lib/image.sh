# Getting an image into the store, wherever its name says that it is.

pull_usage='      --authfile FILE         Take registry logins from this file alone
      --cert-dir DIR          Trust the certificates in this directory
      --tls-verify=false      Accept any certificate, and plain HTTP
      --platform PLATFORM     The only one is the host'\''s, such as linux/amd64
  -q, --quiet                 Show no progress'

auth_file='' cert_dir='' insecure='' quiet=''

pull_option() {
	case $flag in
	--authfile) take_value && auth_file=$value ;;
	--cert-dir) take_value && cert_dir=$value ;;
	--tls-verify) if take_boolean; then insecure=; else insecure=yes; fi ;;
	-q | --quiet) quiet=yes ;;
	--platform)
		take_value
		# shellcheck source=scripts/lib/host.sh
		. "$libexec/lib/host.sh"
		[ "${value#linux/}" = "$(debian_architecture)" ] ||
			die "--platform $value is not available; guests run linux/$(debian_architecture)"
		;;
	*) return 1 ;;
	esac
}

# These print the image's id.

from_registry() {
	"$bin/fcvm-image" pull ${auth_file:+--authfile "$auth_file"} ${cert_dir:+--cert-dir "$cert_dir"} \
		${insecure:+--insecure} ${quiet:+--quiet} -- "$1"
}

# PATH[:NAME], as Podman has it. A path that has a colon is taken whole if it exists.
from_archive() {
	if [ -e "$1" ] || [ "${1%%:*}" = "$1" ]; then
		"$bin/fcvm-image" load --only '' -- "$1"
	else
		"$bin/fcvm-image" load --only "${1#*:}" -- "${1%%:*}"
	fi
}

# ask_engine podman|docker NAME: sets $source to ENGINE:ID, if the engine has such an image.
ask_engine() {
	engine_id=$("$1" image inspect --format '{{.Id}}' -- "$2" 2>/dev/null </dev/null) && source=$1:$engine_id
}

find_in_engines() {
	case ${1##*/} in
	*:*) tagged=$1 ;;
	*) tagged=$1:latest ;;
	esac
	# Docker does not put localhost/ before what it builds.
	ask_engine podman "$tagged" || ask_engine docker "$tagged" || ask_engine docker "${tagged#localhost/}"
}

# copy_source NAME: by id, since the engine's name may move on meanwhile.
copy_source() {
	id=$("${source%%:*}" save -- "${source#*:}" | "$bin/fcvm-image" load --only '') &&
		"$bin/fcvm-image" tag --source "$source" -- "$id" "$1" && echo "$id"
}

from_local_engine() {
	find_in_engines "$1" || die "no image $1 in fcvm's store, nor in Podman's or Docker's; build it, or use \`fcvm load\`"
	copy_source "$1"
}

# refresh_copy NAME SOURCE: takes up a rebuild. A copy outlives its original, and its engine.
refresh_copy() {
	engine=${2%%:*}
	if find_in_engines "$1"; then
		[ "$source" = "$2" ] || copy_source "$1" >/dev/null </dev/null || exit 125
	elif [ "$2" != unknown ] && command -v "$engine" >/dev/null && ! "$engine" images --quiet >/dev/null 2>&1; then
		die "cannot tell whether $1 was rebuilt, since \`$engine images\` fails; \`--pull never\` runs fcvm's copy"
	fi
}

fetch_image() {
	case $1 in
	oci:* | oci-archive:* | docker-archive:*) from_archive "${1#*:}" </dev/null ;;
	docker://*) from_registry "${1#docker://}" ;;
	localhost/*) from_local_engine "$1" </dev/null ;;
	*) from_registry "$1" ;;
	esac
}

# Ids, and the built-in image, are in no registry.
is_local_only() {
	case $1 in
	fcvm:busybox | sha256:*) return 0 ;;
	*[!0-9a-f]*) return 1 ;;
	*) [ ${#1} -ge 12 ] ;;
	esac
}

# provide_image IMAGE always|missing|never: sets $image to what the runner is to be given.
provide_image() {
	case $1 in
	oci:* | oci-archive:* | docker-archive:*)
		image=$(fetch_image "$1") || exit 125
		return
		;;
	esac
	image=${1#docker://} has_image=1
	if [ "$2" = never ] || is_local_only "$image"; then return; fi
	if [ "$2" = missing ]; then copy=$("$bin/fcvm-ctl" has-image --source -- "$image") && has_image=0 || has_image=$?; fi
	case $has_image in
	0) [ ! "$copy" ] || refresh_copy "${copy%% *}" "${copy#* }" ;;
	1) fetch_image "$1" >/dev/null || exit 125 ;;
	*) exit 125 ;;
	esac
}
