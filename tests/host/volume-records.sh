# What `volume create` records, and what the listings make of it.

described() { fcvm volume inspect "$1" | jq -c '.[0] | [.driver, .size_bytes, .labels, .mountpoint]'; }

test_driver_size_and_labels_are_recorded() {
	volumes=$(realpath "$FCVM_BASE_DIR")/volumes
	prints plain fcvm volume create --label a=1 --label b --label a=x=y plain
	prints "$(lines one two)" fcvm volume create --driver disk one two
	prints odd fcvm volume create -d disk -o size=16385k --label app=shop odd
	prints '["local",null,{"a":"x=y","b":""},"'"$volumes"'/plain/data"]' described plain
	prints '["disk",17179869184,{},null]' described two
	prints '["disk",17825792,{"app":"shop"},null]' described odd
	equal "$(cd "$volumes/odd" && find . -mindepth 1 | sort | xargs)" './layers ./volume.json'
	equal "$(jq .format "$volumes/plain/volume.json" "$volumes/odd/volume.json" | xargs)" '1 2'
	contains "$(fcvm volume ls | grep ^odd | tr -s ' ')" ' no disk 17 MiB app=shop -'
	contains "$(fcvm volume ls | grep ^plain | tr -s ' ')" " no local - a=x=y,b= $volumes/plain/data"
	edit_json "$volumes/plain/volume.json" 'del(.driver, .labels)'
	prints '["local",null,{},"'"$volumes"'/plain/data"]' described plain
	prints plain fcvm volume create -d local plain
	prints "$(lines odd plain)" fcvm volume rm odd plain
}

test_existing_volume_must_agree() {
	fcvm volume create plain
	fcvm volume create -d disk --size 1g --label a=1 disk
	prints disk fcvm volume create --label a=2 disk
	prints disk fcvm volume create -d disk disk
	prints disk fcvm volume create -d disk --size 1023.5m disk
	refused 'volume disk exists, with a size of 1024 MiB' fcvm volume create -d disk --size 2g disk
	refused 'volume disk exists, with the driver disk' fcvm volume create -d local disk
	refused 'volume plain exists, with the driver local' fcvm volume create -d disk plain
	prints '["disk",1073741824,{"a":"1"},null]' described disk
}

test_bad_settings_make_no_volume() {
	refused 'add --driver disk' fcvm volume create --size 1g a b
	refused 'add --driver disk' fcvm volume create -d local -o size=1g a
	refused '"nfs" is not local or disk' fcvm volume create -d nfs a
	refused 'from 16 MiB to 8 TiB' fcvm volume create -d disk --size 15m a
	refused 'from 16 MiB to 8 TiB' fcvm volume create -d disk --size 9t a
	refused 'takes only size=SIZE' fcvm volume create -o type=tmpfs a
	refused 'a label needs a key' fcvm volume create --label =x a
	prints '' fcvm volume ls -q
}
