# --secret: values that are put into requests outside the guest.

placeholder=fcvm-secret-KEY-placeholder
stars=$(echo "$key" | tr -c '\n' '*')

# send_key VM URL [CURL-ARGUMENT...]
send_key() {
	sender=$1
	shift
	fcvm exec "$sender" sh -c 'exec curl -sS --max-time 60 -H "Authorization: Bearer $KEY" "$@"' sh "$@"
}

test_a_secret_goes_only_to_its_hosts_and_only_over_tls() { # short
	make_internet
	KEY=$key start_client a --secret 'KEY@api.test,*.cdn.test:8443,forged.test'
	prints "$placeholder" fcvm exec a printenv KEY
	send_key a https://api.test/hello https://a.cdn.test:8443/hello http://api.test/hello https://a.cdn.test/hello \
		https://other.test/hello
	in_vm a 'curl -sS -u "me:$KEY" https://api.test/hello'
	equal "$(cat requests)" "$(lines "https://api.test/hello Bearer $key" "https://a.cdn.test:8443/hello Bearer $key" \
		"http://api.test/hello Bearer $placeholder" "https://a.cdn.test/hello Bearer $placeholder" \
		"https://other.test/hello Bearer $placeholder" "https://api.test/hello me:$key")"
	: >requests
	prints "fcvm: the server's certificate is not trusted: hostname mismatch" send_key a https://forged.test/hello
	prints 'fcvm: the request is for other.test' send_key a -H 'Host: other.test' https://api.test/hello
	prints 'fcvm: TRACE is not passed on' send_key a -X TRACE https://api.test/hello
	equal "$(cat requests)" ''
	contains "$(ask a -v https://other.test/hello 2>&1)" 'issuer: CN=world'
	has_event a 'allowed secret api.test:443: KEY'
	equal "$(field a .config.network.authority.certificate | openssl x509 -noout -ext nameConstraints | grep -o 'DNS:.*')" \
		"$(lines DNS:api.test DNS:cdn.test DNS:forged.test)"
}

test_replies_flow_and_echo_no_secret() {
	make_internet
	KEY=$key start_client a --secret KEY@api.test --allow-egress api.test
	prints "<Bearer $stars>" send_key a --compressed https://api.test/echo
	prints "<Bearer $stars>" send_key a https://api.test/echo/bytewise
	contains "$(send_key a -i https://api.test/echo)" "X-Echo: Bearer $stars"
	prints "Bearer $stars****" send_key a https://api.test/echo/quoted
	contains "$(send_key a https://api.test/echo/gzip)" 'fcvm: the server compressed its reply'
	for user in a ab abc; do contains "$(in_vm a "curl -sS -u $user:\$KEY https://api.test/echo")" "$stars"; done

	equal "$(send_key a https://api.test/port https://api.test/port | uniq | wc -l)" 1
	contains "$(ask a -I https://api.test/ https://api.test/)" 'Content-Length: 8'
	sum=$(in_vm a 'head -c 3000000 /dev/urandom | tee /sent | md5sum | cut -c -32')
	prints "$sum" ask a --data-binary @/sent https://api.test/
	prints "$sum" ask a --data-binary @/sent -H 'Transfer-Encoding: chunked' https://api.test/
	prints 20971520 in_vm a 'curl -sS https://api.test/zeros/20 | wc -c'

	send_key a -N https://api.test/events >events &
	eventually grep first events
	touch go
	wait $!
	equal "$(cat events)" "$(lines first second)"
}

# find_text TEXT VM: in the store, and in the VM's processes.
find_text() {
	keeper=$(keeper_of "$2")
	# shellcheck disable=SC2046 # a list of process ids
	python3 "$tests/tools/find_text.py" "$1" "$FCVM_BASE_DIR" "$(field "$2" .pid)" "$(vmm_of "$2")" "$keeper" $(pgrep -P "$keeper")
}

test_no_value_is_kept_and_each_start_takes_it_anew() {
	make_internet
	load nginx
	KEY=$key boot a --secret KEY@api.test nginx sh -c \
		'while :; do curl -sS -H "Authorization: $KEY" https://api.test/echo; until rm /again 2>/dev/null; do sleep 0.2; done; done'
	eventually has_logged a "<$stars>"
	snapshot a warm
	prints 'fcvm-egress memory' find_text "$key" a
	contains "$(find_text "$placeholder" a)" /snapshots/warm/memory
	refused 'KEY is a secret' fcvm exec -e KEY="$key" a true

	refused 'the secret KEY has no value; export KEY' fcvm snapshot run --snapshot warm -d
	refused 'the secret KEY has no value' fcvm fork a
	refused 'the secret KEY has no value' fcvm restart a
	KEY=short refused 'must have 8' fcvm restart a
	refused 'No such file' fcvm restart --secret-file KEY=missing a
	has_status a running
	KEY=key-of-the-clone clone warm b
	fcvm exec b touch /again
	eventually grep -x 'https://api.test/echo key-of-the-clone' requests
	printf '\357\273\277key-from-a-file\r\n\r\n' | fcvm fork --name c --secret-file KEY=/dev/stdin b
	send_key c https://api.test/hello
	equal "$(last_request)" 'https://api.test/hello Bearer key-from-a-file'
	fcvm rm -f a b
	prints 'fcvm-egress memory' find_text key-from-a-file c
	fcvm suspend c
	refused 'the secret KEY has no value' fcvm start c
	echo key-after-a-start | fcvm start --secret-file KEY=/dev/stdin c
	send_key c https://api.test/hello
	equal "$(last_request)" 'https://api.test/hello Bearer key-after-a-start'
	fcvm rm -f c

	fcvm snapshot export warm | fcvm snapshot import --tag theirs
	KEY=$key refused "if you trust it with that, add --secret 'KEY@api.test'" fcvm snapshot run --snapshot theirs -d
	KEY=key-of-a-stranger clone theirs d --secret KEY@api.test
	fcvm exec d touch /again
	eventually grep -x 'https://api.test/echo key-of-a-stranger' requests
	exits 0 fcvm snapshot run --snapshot theirs --network none --exec true
}

test_a_pushed_snapshot_takes_its_runners_own_key() {
	make_internet
	start_registry
	# With no list the guest gets the host's proxy, and must not use that for the secret's host.
	KEY=$key https_proxy=http://192.0.2.2:3128 boot a --secret KEY@api.test fcvm:busybox sleep 9999
	prints api.test in_vm a 'echo $no_proxy'
	snapshot a warm
	fcvm snapshot push warm "$registry/warm:1"
	set -- fcvm snapshot run --from "$registry/warm:1" -d --name b
	KEY=$key exits 125 "$@"
	contains "$(cat err)" "add --secret 'KEY@api.test'"
	KEY=key-of-a-stranger "$@" --secret KEY@api.test
	equal "$(field b .config.network.authority)" "$(field a .config.network.authority)"
	prints 'fcvm-egress memory' find_text key-of-a-stranger b
}

test_bad_secrets_are_refused() {
	need_root 'make networks'
	set -- fcvm:busybox true
	export KEY="$key"
	refused 'give NAME@HOST' fcvm run --secret "KEY=$key" "$@"
	lacks "$(cat err)" "$key"
	refused '"192.0.2.1" is not HOST or *.DOMAIN' fcvm run --secret KEY@192.0.2.1 "$@"
	refused 'KEY is given twice' fcvm run --secret KEY@a.test --secret KEY@b.test "$@"
	refused 'the secret OTHER has no value' fcvm run --secret OTHER@a.test "$@"
	SHORT=abc refused 'must have 8 to 8192' fcvm run --secret SHORT@a.test "$@"
	TWO=$(lines first-line second-line) refused 'has a line break' fcvm run --secret TWO@a.test "$@"
	refused 'No such file' fcvm run --secret KEY@a.test --secret-file KEY=missing "$@"
	echo "KEY=$key" | refused 'give its value alone' fcvm run --secret KEY@a.test --secret-file KEY=/dev/stdin "$@"
	refused 'has no secret OTHER' fcvm run --secret KEY@a.test --secret-file OTHER=/dev/null "$@"
	refused 'KEY is a secret' fcvm run --secret KEY@a.test -e "KEY=$key" "$@"
	refused 'sends no secret' fcvm run --secret KEY@a.test --network none "$@"
	refused 'drop --restart' fcvm run -d --secret KEY@a.test --restart always "$@"
	prints "$placeholder" fcvm run --secret KEY@a.test -e KEY --read-only -u 1000 fcvm:busybox sh -c 'test -r "$SSL_CERT_FILE" && echo $KEY'
}

make_site() {
	mkdir -p site/simple/greeting package/greeting-1.dist-info
	echo 'print("installed")' >package/greeting.py
	lines 'Metadata-Version: 2.1' 'Name: greeting' 'Version: 1' >package/greeting-1.dist-info/METADATA
	lines 'Wheel-Version: 1.0' 'Root-Is-Purelib: true' 'Tag: py3-none-any' >package/greeting-1.dist-info/WHEEL
	touch package/greeting-1.dist-info/RECORD
	(cd package && python3 -m zipfile -c ../site/greeting-1-py3-none-any.whl ./*)
	echo '<a href="https://me:none@files.test/greeting-1-py3-none-any.whl">greeting</a>' >site/simple/greeting/index.html
	chmod -R a+rwX site
	fcvm run -v "$PWD/site:/site" clients sh -c 'git init -q /r && cd /r && echo tracked >file && git add file &&
		git -c user.name=a -c user.email=a@test commit -qm a && git clone -q --bare . /site/r.git && git -C /site/r.git update-server-info'
}

test_git_pip_python_and_node_work_unchanged() { # slow
	make_internet
	load clients
	make_site
	KEY=$key boot a --secret KEY@api.test --allow-egress api.test:443,files.test:443 clients sleep 9999
	trust_world a
	prints tracked in_vm a 'git clone -q "https://me:$KEY@api.test/r.git" /r && cat /r/file'
	equal "$(grep -c "^https://api.test/r.git/info/refs me:$key" requests)" 1
	prints installed in_vm a 'pip install -q --disable-pip-version-check --root-user-action ignore --target /p \
		--index-url "https://me:$KEY@api.test/simple" greeting && python3 /p/greeting.py'
	equal "$(grep -c -e "api.test/simple/greeting/ me:$key" -e 'files.test/greeting.* me:none' requests)" 2
	prints "$(lines "<$stars>" "<$stars>" "Bearer $stars" s)" fcvm exec -i a python3 <<-'END'
		import os, urllib.request, requests, websocket
		login = {"Authorization": os.environ["KEY"]}
		print(urllib.request.urlopen(urllib.request.Request("https://api.test/echo", headers=login)).read().decode().strip())
		print(requests.get("https://api.test/echo", headers=login).text.strip())
		socket = websocket.create_connection("wss://api.test/socket", header=["Authorization: Bearer " + os.environ["KEY"]])
		print(socket.recv())
		socket.send("s")
		print(socket.recv())
	END
	prints "$(lines "<$stars>" 'hello from files.test')" fcvm exec -i a node --no-warnings <<-'END'
		const show = (url, headers) => fetch(url, { headers }).then(reply => reply.text()).then(text => console.log(text.trim()))
		show("https://api.test/echo", { Authorization: process.env.KEY }).then(() => show("https://files.test/hello", {}))
	END
}

test_the_librarys_example_installs_and_is_then_closed() {
	make_internet
	load nginx
	export API_KEY="$key"
	exits 6 embedded keyed-sandbox nginx files.test:80 'curl -sS http://files.test/hello' api.test \
		'curl -sS -H "Authorization: $API_KEY" https://api.test/echo && curl -s http://files.test/hello'
	equal "$(cat out)" "<$stars>"
	contains "$(cat err)" 'hello from files.test'
	contains "$(cat err)" 'refused dns files.test'
	equal "$(last_request)" "https://api.test/echo $key"
}
