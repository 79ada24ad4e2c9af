# --format and --filter, on records that need no guest.

create() { fcvm create --name "$@" >/dev/null; }
ask() { fcvm inspect -f "$2" "$1"; }

test_inspect_answers_with_dockers_members() {
	mkdir shared
	fcvm network create back >/dev/null
	create a -e A=1 -l com.example.tier=web -v "$PWD/shared:/s:ro" -v data:/d -m 256m --restart on-failure:3 \
		--network back --network-alias db --expose 90-91/udp --entrypoint echo fcvm:busybox one two
	prints "$(field a .vm_id) a created false 0 0" ask a '{{.Id}} {{.Name}} {{.State}} {{.State.Running}} {{.State.Pid}} {{.State.ExitCode}}'
	prints '[echo] ["one","two"] echo [one two]' ask a '{{.Config.Entrypoint}} {{json .Config.Cmd}} {{.Path}} {{.Args}}'
	ask a '{{range .Config.Env}}{{println .}}{{end}}' | grep -x A=1
	prints web ask a '{{index .Config.Labels "com.example.tier"}}'
	prints '{"90/udp":{},"91/udp":{}}' ask a '{{json .Config.ExposedPorts}}'
	prints '268435456 on-failure 3 back' \
		ask a '{{with .HostConfig}}{{.Memory}} {{.RestartPolicy.Name}} {{.RestartPolicy.MaximumRetryCount}} {{.NetworkMode}}{{end}}'
	equal "$(ask a '{{range .Mounts}}{{println .Type .Source .Destination .RW}}{{end}}' | grep . | sort)" \
		"$(lines "bind $PWD/shared /s false" "volume $(fcvm volume inspect -f '{{.Mountpoint}}' data) /d true")"
	prints 'back [db]' ask a '{{range $name, $n := .NetworkSettings.Networks}}{{$name}} {{$n.Aliases}}{{end}}'
	prints '256 ["echo","one","two"]' ask a '{{.config.memory_mib}} {{.Command}}'
	equal "$(ask a json | jq -S .)" "$(fcvm inspect a | jq -S '.[0]')"
	equal "$(ask a '{{json .}}' | jq -r '.name, .Name')" "$(lines a a)"
	omits A=1 ask a '{{json .}}'
	refused 'no field .Nope' ask a '{{.State.Nope}}'
	refused '--format: an if, range or with lacks its {{end}}' ask a '{{if .Id}}'
}

test_inspect_has_the_health_check_that_the_options_have_left() {
	load checked
	create own --health-cmd 'test -e /up' --health-retries 5 --health-start-interval 2s fcvm:busybox true
	prints '{"Test":["CMD-SHELL","test -e /up"],"StartInterval":2000000000,"Retries":5}' ask own '{{json .Config.Healthcheck}}'
	create words --health-cmd '["test", "-e", "/up"]' checked true
	prints '["CMD","test","-e","/up"]' ask words '{{json .Config.Healthcheck.Test}}'
	create slower --health-interval 3s checked true
	prints 'CMD-SHELL 3000000000 2' ask slower '{{with .Config.Healthcheck}}{{index .Test 0}} {{.Interval}} {{.Retries}}{{end}}'
	create off --no-healthcheck checked true
	prints '["NONE"]' ask off '{{json .Config.Healthcheck.Test}}'
	create none fcvm:busybox true
	prints null ask none '{{json .Config.Healthcheck}}'
}

test_misspelt_field_is_refused_with_nothing_to_list() {
	for verb in ps 'volume ls' 'network ls' 'images nothing'; do
		# shellcheck disable=SC2086
		refused 'no field .Nope' fcvm $verb --format '{{.Nope}}'
	done
	prints '' fcvm images nothing --format '{{.Repository}}:{{.Tag}}'
	prints 'NAMES   CREATED AT   TIER' fcvm ps --format 'table {{.Names}}\t{{.CreatedAt}}\t{{.Label "tier"}}'
	equal "$(fcvm ps --format table)" "$(fcvm ps)"
}

test_ps_takes_dockers_filters() {
	fcvm network create back >/dev/null
	create a --network back --expose 8000-8010 fcvm:busybox
	create b -v data:/d --expose 53/udp fcvm:busybox
	create c --network none fcvm:busybox
	names() { fcvm ps -a --format '{{.Names}}' "$@" | xargs; }
	equal "$(names -f network=back)" a
	equal "$(names -f "network=$(fcvm network ls --format '{{.ID}}')" -f network=none)" 'c a'
	equal "$(names -f volume=data) $(names -f volume=/d)" 'b b'
	equal "$(names -f expose=8005) $(names -f expose=1-100/udp) $(names -f expose=53)" 'a b '
	equal "$(names -f before=c) / $(names -f since=a) / $(names -f since=a -f before=c)" 'b a / c b / b'
	equal "$(names -f 'name=^/a$') $(names -f 'name=^b$') $(names -f status=dead -f status=created)" 'a b c b a'
	refused '"Running" is none of created, ' fcvm ps -f status=Running
	refused '"health" is none of starting, ' fcvm ps -f health=health
	refused 'no VM nothing' fcvm ps -f before=nothing
	refused '"9-1" is not PORT[-PORT]' fcvm ps -f publish=9-1
}

test_images_are_chosen_and_inspected() {
	load configured
	fcvm tag fcvm:busybox team/app:1
	fcvm tag fcvm:busybox team/app:2
	tags() { fcvm images --format '{{.Repository}}:{{.Tag}}' "$@" | sort | xargs; }
	equal "$(tags team/app)" 'team/app:1 team/app:2'
	equal "$(tags team/app:2) $(tags 'team/*:1') $(tags -f reference=fcvm)" 'team/app:2 team/app:1 fcvm:busybox'
	equal "$(tags team)$(tags -f dangling=true)" ''
	id=$(fcvm image inspect -f '{{.Id}}' team/app:1)
	prints "$id" fcvm images -q --no-trunc team/app
	prints "$id" fcvm inspect -f '{{.Id}}' team/app:1
	prints 'linux 3' fcvm inspect --type image -f '{{.Os}} {{len .RepoTags}}' fcvm:busybox
	equal "$(fcvm image inspect fcvm:busybox | jq -r '.[0].Id')" "$id"
	refused 'no image nothing' fcvm image inspect -f '{{.Id}}' nothing
	refused 'no image nothing' fcvm images -f since=nothing
}

test_import_applies_changes() {
	mkdir root && touch root/file && tar -cf root.tar -C root .
	fcvm import -c 'CMD ["a", "b c"]' -c 'ENV A=1' -c 'LABEL made=here' -m note root.tar made:1 >/dev/null
	prints '["a","b c"] [A=1]' fcvm image inspect -f '{{json .Config.Cmd}} {{.Config.Env}}' made:1
	prints made fcvm images -f label=made=here --format '{{.Repository}}'
	refused '--change: ' fcvm import -c 'RUN true' root.tar
	omits made fcvm image prune -a --filter label=other
	contains "$(fcvm image prune -a --filter label=made)" 'Untagged: made:1'
}

test_volumes_and_networks_are_chosen_and_formatted() {
	fcvm volume create --label a=1 --label b=2 used >/dev/null
	fcvm volume create -d disk spare >/dev/null
	fcvm network create --label a=1 used >/dev/null
	fcvm network create --internal --subnet 10.9.0.0/24 spare >/dev/null
	create vm -v used:/u --network used fcvm:busybox
	for kind in volume network; do
		prints spare fcvm "$kind" ls -qf dangling=true
		prints 'used 1' fcvm "$kind" ls -f label=a -f name=^u --format '{{.Name}} {{.Label "a"}}'
		equal "$(fcvm "$kind" ls --format json | jq -r .name | xargs)" 'spare used'
		refused '"colour=red" is not name=' fcvm "$kind" ls -f colour=red
	done
	prints 'a=1,b=2 2' fcvm volume inspect -f '{{.Labels}} {{.Labels.b}}' used
	prints spare fcvm volume ls -qf driver=disk
	prints 'true 10.9.0.0/24' fcvm network inspect -f '{{.Internal}} {{(index .IPAM.Config 0).Subnet}}' spare
}

test_prunes_remove_the_networks_that_no_vm_is_in() {
	for name in used spare; do fcvm network create "$name" >/dev/null; done
	fcvm network create --label keep kept >/dev/null
	create vm --network used fcvm:busybox
	prints 'Deleted network: spare' fcvm network prune -f --filter 'label!=keep'
	prints '' fcvm network prune --filter until=1h
	contains "$(fcvm system prune -f --filter 'label!=keep')" 'Deleted network: used'
	prints kept fcvm network ls -q
}

test_info_counts_and_formats() {
	create a fcvm:busybox
	prints "1 0 1 $(fcvm images -q | wc -l) qemu $(uname -m) $(nproc)" \
		fcvm info -f '{{.Containers}} {{.ContainersRunning}} {{.ContainersStopped}} {{.Images}} {{.VMM}} {{.Architecture}} {{.NCPU}}'
	equal "$(fcvm system info --format json | jq -r .DockerRootDir)" "$FCVM_BASE_DIR"
	contains "$(FCVM_VMM=xen fcvm info)" 'VMM: none: unknown VMM "xen"'
}
