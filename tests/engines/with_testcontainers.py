"""Usage: with_testcontainers.py IMAGE

Uses a web server as a project's own test would, and prints its kernel's boot ID.
"""

import sys
import urllib.request

from testcontainers.core.container import DockerContainer
from testcontainers.core.wait_strategies import LogMessageWaitStrategy

server = (
    DockerContainer(sys.argv[1])
    .with_env("GREETING", "welcome")
    .with_command(["sh", "-c", "echo $GREETING >/www/page; httpd -h /www; echo up; probe idle"])
    .with_exposed_ports(80)
    .waiting_for(LogMessageWaitStrategy("up"))
)
with server:
    url = f"http://127.0.0.1:{server.get_exposed_port(80)}/page"
    with urllib.request.urlopen(url) as page:
        assert page.read() == b"welcome\n"
    status, output = server.exec(["cat", "/proc/sys/kernel/random/boot_id"])
    assert status == 0
    print(output.decode(), end="")
