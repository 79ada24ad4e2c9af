# Command lines that must give the same output and status under Podman and under fcvm.
# Each `same NAME OPTION... IMAGE COMMAND...` is the arguments of a `run`, with a fixed input.
# Each `alike FUNCTION` takes several commands, which it gives to `engine`, in a directory of its own.

cases_configured() {
	same default configured
	same entrypoint --entrypoint pwd configured
	same user-and-environment -h box -e REPLACED=new -e EMPTY= --entrypoint /bin/sh -w /tmp configured -c \
		'id; pwd; hi; env | grep -v -e ^container= -e ^TERM= | sort; hostname; umask; echo $$'
	same user-and-group -u app:staff configured run 'id; echo $HOME; grep ^Cap /proc/self/status'
	same unknown-user -u nosuch configured
	same input -i configured run 'cat; cat >&2; echo to-stdout >/dev/stdout; exit 3'
	same terminal -t configured run 'tty; echo err >&2; echo $TERM; test -t 0'
	same not-found --entrypoint nosuch configured
	same not-runnable --entrypoint /etc/passwd configured
	same groups-and-limits --group-add staff --group-add 77 --ulimit nofile=100:200 --ulimit core=0 --ulimit nproc=5000 --oom-score-adj 500 \
		--sysctl kernel.msgmax=4096 --sysctl net.ipv4.ip_default_ttl=33 --shm-size 3m configured run \
		'id -G | xargs -n 1 | sort -u; grep -e "open files" -e core /proc/self/limits; df -k /dev/shm | tail -n 1
		cat /proc/self/oom_score_adj /proc/sys/kernel/msgmax /proc/sys/net/ipv4/ip_default_ttl'
	same capabilities -u 0 --cap-drop chown --cap-drop CAP_NET_RAW --cap-add SYS_PTRACE --security-opt no-new-privileges \
		--security-opt seccomp=unconfined --security-opt label=disable --ipc none configured run \
		'grep -E "^(Cap(Prm|Eff|Bnd)|Seccomp:|NoNewPrivs)" /proc/self/status; chown 1 /app; ls -d /dev/shm'
	same read-only -u 0 --read-only --tmpfs /kept:noexec,size=1m,mode=750 --tmpfs /tmp:exec \
		--mount type=tmpfs,dst=/fields,tmpfs-size=2m,tmpfs-mode=1770 --mount type=volume,src=eighth,dst=/opt,ro=true configured run \
		'touch /new /opt/new /fields/new; hi; stat -c "%n %a" /kept /tmp /fields; df -k /kept /fields
		for place in /kept /tmp; do cp /opt/t/hi $place && $place/hi; done'
	# Podman's host may have either version of cgroups.
	same processes-and-cpu --pids-limit 20 --cpus 0.25 configured run 'cd /sys/fs/cgroup
		echo $(cat pids.max cpu.max pids/pids.max cpu/cpu.cfs_quota_us cpu/cpu.cfs_period_us 2>/dev/null)'
	same for-systemd -u 0 --systemd always configured run 'stat -f -c "%n %T" /run /run/lock /tmp /var/log/journal'
}

steps_configured() {
	for steps in own_seccomp_profile bound_and_borrowed_mounts id_file_and_labels exposed_ports health_checks stop_timeout; do
		alike "$steps"
	done
}

run_alone() { engine run --rm --network none "$@"; }

own_seccomp_profile() {
	echo '{ "defaultAction": "SCMP_ACT_ALLOW",
		"syscalls": [{ "names": ["mkdir", "mkdirat"], "action": "SCMP_ACT_ERRNO", "errnoRet": 31 }] }' >profile.json
	run_alone --security-opt "seccomp=$PWD/profile.json" configured run 'mkdir /tmp/d 2>&1; touch /tmp/f && echo touched'
}

bound_and_borrowed_mounts() {
	mkdir bound
	echo shared >bound/file
	engine create --name lender --network none --mount "type=bind,src=$PWD/bound,dst=/bound,readonly" -v lent:/lent configured >/dev/null
	for access in '' :ro; do
		run_alone -u 0 --volumes-from "lender$access" configured run 'cat /bound/file; ls /lent; touch /bound/new /lent/new 2>&1; :'
	done
}

id_file_and_labels() {
	printf '%s\n' a=file '' '# comment' b=file 'c=with = and space' >labels
	id=$(engine create --network none --cidfile "$PWD/id" --label-file "$PWD/labels" -l b=option configured)
	printf %s "$id" | cmp - id
	engine inspect -f '{{json .Config.Labels}}' "$id" | jq -cS .
}

exposed_ports() {
	with_ports --name ports -P --expose 90-91 --expose 53/udp -p 127.0.0.1:48080:80 configured run 'exec sleep 1d' >/dev/null
	engine inspect -f '{{json .HostConfig.PortBindings}}' ports |
		jq -cS 'map_values(map(.HostPort | tonumber | if . == 48080 then . else . > 1023 end) | unique)'
}

health_checks() {
	engine run -d --name checked --network none -e A=1 --health-cmd 'echo $A $(id -u) $(id -g) $PWD >/tmp/seen' --health-interval 1h \
		--health-timeout 90s --health-retries 4 --health-start-period 2m configured run 'exec sleep 1d' >/dev/null
	await_health checked
	engine inspect -f '{{.State.Health.Status}}' checked
	engine exec checked cat /tmp/seen
	engine create --name unchecked --network none --no-healthcheck configured >/dev/null
	engine inspect -f '{{json .Config.Healthcheck}}' checked unchecked | jq -cS .
}

# The first process ignores the signal, so it is killed, and well before the usual 10 seconds.
stop_timeout() {
	engine run -d --name stubborn --network none --stop-timeout 1 configured run 'exec sleep 1d' >/dev/null
	began=$(date +%s)
	engine stop stubborn
	echo "$(($(date +%s) - began > 0 && $(date +%s) - began < 10))"
	engine inspect -f '{{.Config.StopTimeout}} {{.State.ExitCode}}' stubborn
}

cases_layered() {
	same files layered sh -c 'find /was-* /usr /names | sort; ls /gone /d/new /d/old; cat /1 /2 /3 /second
		stat -c "%n %u:%g %a %h %F" /s /far /first /pipe /tmp; ls /many | wc -l'
	same file-capability -u 1000 layered sh -c '/c/cat /proc/self/status | grep ^CapEff'
	same confinement layered sh -c 'grep -E "^(Cap|Seccomp:|NoNewPrivs|Sig(Blk|Ign))" /proc/self/status; ls /dev | grep -v -e core -e fcvm-generation
		mknod /tmp/disk b 254 0; hostname other; mount -t tmpfs x /tmp; echo 1 >/proc/sys/vm/drop_caches
		touch /sys/x; wc -c </proc/keys; stat -c %a /dev/shm /dev/null
		ls /proc/self/fd'
	same pid-1-ignores-signals layered sh -c 'kill $$; echo survived'
	same init-does-not --init layered sh -c 'kill $$; sleep 10'
}

# These follow each other, and each named volume is new at its first mention.
cases_declared() {
	show='for place; do stat -L -c "%n %a %u:%g" $place; ls $place; done'
	same declared -u 1000:1001 -v /anonymous declared sh -c "$show"'; grep -c -e " /data " -e " /unmade " /proc/mounts' sh \
		/unmade /empty /anonymous
	same seeded -v first:/data -v second:/other:ro -v third:/empty:nocopy -v fourth:/kinds:nocopy declared sh -c \
		"$show; cat /other/deep/file; rm /data/seed" sh /data /other /empty /kinds
	same seeded-once -v first:/data -v second:/empty/nested -v fifth:/alias declared sh -c \
		"$show; touch /alias/new; ls /other" sh /data /empty/nested
	same owned-by-the-user -u 1000:1001 -w /new -v sixth:/new declared sh -c "$show; touch f" sh /new
	same mounted-twice -v seventh:/one -v seventh:/other declared ls /one /other
}

cases_nginx() {
	same nginx nginx sh -c 'nginx -t && nginx && curl -fsS localhost/ && getent hosts localhost >/dev/null &&
		su -s /bin/sh -c id www-data && dpkg --verify nginx'
}

cases_postgres() {
	same postgres postgres sh -ec 'PATH=$(echo /usr/lib/postgresql/*/bin):$PATH; export PGDATA=/tmp/db
		initdb --no-sync >/dev/null; pg_ctl -s -l /tmp/log -o "-k /tmp" start
		psql -h localhost -Atc "select current_user, sum(n) from generate_series(1, 100000) n"; pg_ctl -s stop'
}

cases_python() {
	same python -i -u 1000 python python3 -c 'import multiprocessing as m, os, pty, socket, sys, threading
m.Lock(); print(m.Pool(2).map(abs, [-1, -2]), sys.stdin.read(), os.getgid())
t = threading.Thread(target=print, args=("thread",)); t.start(); t.join()
print(os.ttyname(pty.openpty()[1]), socket.gethostbyname("localhost")); sys.exit("gone")'
	same access-lists -v lists:/v python python3 -c 'import os, struct
entries = (1, 7, -1), (2, 6, 1000), (4, 0, -1), (16, 6, -1), (32, 0, -1)
os.setxattr("/v", "system.posix_acl_default", struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *e) for e in entries))
open("/v/f", "w").close(); print(oct(os.stat("/v/f").st_mode), os.getxattr("/v/f", "system.posix_acl_access").hex())
os.setgid(1000)
for user in 1000, 1001: os.setresuid(user, user, 0); print(user, os.access("/v/f", os.W_OK)); os.setresuid(0, 0, 0)'
}

differential_input() { printf 'one\r\ntwo\n\377'; }
