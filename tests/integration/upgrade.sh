# What fcvm 0.2 has stored opens whole.

old() { "$fixtures/released/bin/fcvm" "$@"; }

store_one_of_everything() {
	old setup --quiet --kernel-package "$fixtures/kernel.deb"
	old load -i "$fixtures/configured.tar"
	old tag configured renamed:1
	old run -d --name ended -l tier=db fcvm:busybox sh -c 'echo out; echo err >&2; exit 3'
	old wait ended
	old run -d --name running -v named:/named -v sealed:/sealed:ro -v ./shared:/shared -v /anonymous \
		--disk-dir ./shared:/packed fcvm:busybox sh -c 'exec 3</shared/f; echo up; exec sleep 1d'
	old exec running sh -ec 'echo named >/named/f; ln -s f /named/link; chown -h 70:71 /named/*; echo anonymous >/anonymous/f'
	old snapshot create running --tag mounted

	old run -d --name plain --health-check http://localhost/hostname fcvm:busybox httpd -f -h /etc
	eventually is_healthy plain
	old exec plain sh -c 'echo first >/f'
	old snapshot create plain --tag flat
	old snapshot run --snapshot flat -d --name clone
	old exec clone sh -c 'echo second >>/f'
	old snapshot create clone --tag layered --compress
	old snapshot export layered -o exported
	old rm -f plain clone

	old boot -d --name bare --initrd "$FCVM_BASE_DIR/guest/initramfs" --append rdinit=/bin/sh --kernel "$FCVM_BASE_DIR/guest/vmlinux"
	old snapshot create bare --tag bare
	old rm -f bare
}

test_what_the_last_release_stored_opens_whole() {
	[ -d "$fixtures/released" ] || skip 'the last release is built only on Debian 12, in a checkout that has its history'
	unset FCVM_NO_SNAPSHOT
	export FCVM_BASE_DIR="$PWD/old-store" FCVM_FIRECRACKER_URL=http://127.0.0.1:1/ FCVM_BOOT_TIMEOUT=300
	mkdir shared && echo shared >shared/f
	store_one_of_everything >/dev/null
	for listing in images snapshots 'volume ls' 'ls -a'; do
		# shellcheck disable=SC2086 # a verb's words
		prints "$(old $listing -q)" fcvm $listing -q
	done

	prints a fcvm run renamed:1
	equal "$(field ended '[.exit_code, .config.labels.tier] | join(" ")')" '3 db'
	exits 0 fcvm logs ended
	equal "$(cat out err)" "$(lines out err)"
	prints named fcvm exec running cat /named/link
	refused 'was started by fcvm 0.2' fcvm exec --timeout 1 running true
	refused 'would ignore --privileged' fcvm exec --privileged running true
	prints running fcvm rm -f running
	prints "$(lines named 70:71 70:71)" fcvm run -v named:/v fcvm:busybox sh -c 'cat /v/f; stat -c %u:%g /v/*'

	exits 0 fcvm snapshot verify flat layered mounted bare
	fcvm snapshot import -i exported --tag imported >/dev/null
	for tag in layered imported; do
		prints "$(lines first second)" fcvm snapshot run --snapshot "$tag" --exec 'cat /f'
	done
	refused 'cannot be a pod: its agent is from an older fcvm' fcvm-run --pod --snapshot flat
	clone bare bare
	has_status bare running
	clone flat a
	eventually is_healthy a
	prints first fcvm fork a --exec 'cat /f'
	eventually has_no_servers
	refused 'its agent is from a snapshot of fcvm 0.2' fcvm exec --timeout 1 a true
	refused 'cannot give one command more rights' fcvm exec --privileged a true

	refused 'cannot pause' fcvm pause a
	refused 'it has no disk, since fcvm 0.2 kept none' fcvm start ended
	in_vm a 'echo third >>/f'
	for verb in suspend start kill; do prints a fcvm $verb a; done
	exits 0 fcvm start a
	contains "$(cat err)" 'it comes from fcvm 0.2, which kept no variables'
	prints "$(lines first third)" fcvm exec a cat /f
	eventually is_healthy a

	if [ "$(id -u)" = 0 ]; then
		fcvm network create app >/dev/null
		clone flat member --network app --hostname old
		prints old fcvm snapshot run --snapshot flat --network app --exec 'wget -Y off -qO- member/hostname'
		refused 'would drop its connections' fcvm fork --network-from app --network copy
	fi

	refused 'fcvm 0.2 took no copy of volume named' fcvm snapshot run --snapshot mounted
	refused 'snapshot mounted needs volume named' fcvm volume rm named
	clone mounted b --share-volumes
	prints "$(lines named shared anonymous shared)" fcvm exec b cat /named/f /proc/1/fd/3 /anonymous/f /packed/f
	prints '' fcvm fork b --share-volumes --exec 'rm /named/f'
	prints named cat "$(volume_path named)/f"
}
