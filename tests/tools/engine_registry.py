"""Usage: engine_registry.py BUSYBOX PROBE [--critest]

Serves the engines' test images on 127.0.0.1:5000, and prints a line once it listens. Only the last
part of a repository's name counts, so that it can mirror the registries that critest names.
"""

import http.server
import re
import subprocess
import sys
from pathlib import Path

import oci
import serving
from oci import directory, file, hard_link, tar

BUSYBOX, PROBE = (Path(path).read_bytes() for path in sys.argv[1:3])
APPLETS = subprocess.check_output([sys.argv[1], "--list"], text=True).split()
USERS = "root:x:0:0::/root:/bin/sh\nwww-data:x:33:33::/:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n"
GROUPS = "root:x:0:\nwww-data:x:33:\nnogroup:x:65534:\n"


def script(name, *lines):
    return file(name, "\n".join(["#!/bin/sh", *lines, ""]), 0o755)


BASE = tar(
    *map(directory, ["bin", "etc", "root", "usr", "usr/sbin", "var", "var/run", "www"]),
    directory("tmp", 0o1777),
    file("bin/busybox", BUSYBOX, 0o755),
    *(hard_link(f"bin/{name}", "bin/busybox", 0o755) for name in APPLETS if name != "busybox"),
    file("bin/probe", PROBE, 0o755),
    # critest calls these two, which Debian's busybox lacks.
    script("bin/pgrep", 'exec pidof "$1"'),
    script("bin/ipcs", "exec cat /proc/sysvipc/shm"),
    file("etc/passwd", USERS),
    file("etc/group", GROUPS),
    file("www/index.html", "hello\n"),
)

layout = oci.Layout()
manifests = {}


def publish(names, *entries, **defaults):
    """Its names are in a layer, since critest wants each image to have an ID of its own."""
    layers = [BASE, tar(file("names", names), *entries)]
    defaults = {"Env": ["PATH=/usr/sbin:/bin"], "Cmd": ["sh"]} | defaults
    manifest = layout.add_image(layers, **defaults)
    manifests.update(dict.fromkeys(names.split(), manifest["digest"]))


def publish_nginx(names, port):
    """critest looks for its process by this title and this file."""
    server = script(
        "usr/sbin/nginx",
        "echo $$ >/var/run/nginx.pid",
        "trap exit TERM",
        f"httpd -f -p {port} -h /www &",
        "wait",
    )
    publish(names, server, Cmd=["/usr/sbin/nginx", "master process"])


def publish_for_critest():
    publish_nginx("nginx:1.14-2", 80)
    publish_nginx(f"hostnet-nginx-{oci.OWN_ARCHITECTURE}:latest", 12003)
    publish("httpd:2.4.39-4", Cmd=["sh", "-c", "echo httpd -D FOREGROUND; httpd -f -vv -h /www"])
    publish("nonewprivs:1.3", file("bin/as-root", PROBE, 0o4755), Cmd=["/bin/as-root", "uid"])
    publish("test-image-user-uid:latest", User="1002")
    publish("test-image-user-username:latest", User="www-data")
    publish("test-image-user-uid-group:latest", User="1003:1003")
    publish("test-image-user-username-group:latest", User="www-data:www-data")
    publish(
        "test-image-predefined-group:latest",
        file("etc/passwd", USERS + "default-user:x:1000:1000::/:/bin/sh\n"),
        file("etc/group", GROUPS + "default-user:x:1000:\nextra:x:50000:default-user\n"),
        User="default-user",
    )
    publish("test-image-tags:1 test-image-tags:2 test-image-tags:3")
    for name in ("latest:latest", "tag:test", "tag:all", "1:latest", "2:latest", "3:latest"):
        publish(f"test-image-{name}")


class Registry(serving.Handler):
    def do_GET(self):
        asked = re.match(r"/v2/(?:.+/)?([^/]+)/(manifests|blobs)/([^?]+)", self.path)
        if not asked:
            return self.answer(200)
        name, kind, reference = asked.groups()
        digest = manifests.get(f"{name}:{reference}", reference)
        if digest not in layout.blobs:
            return self.answer(404)
        self.answer(
            200,
            layout.blobs[digest],
            send_only=0 if self.command == "HEAD" else None,
            Content_Type=oci.MANIFEST if kind == "manifests" else "application/octet-stream",
            Docker_Content_Digest=digest,
        )

    do_HEAD = do_GET


publish("busybox:latest busybox:1.29-2")
publish("pause:latest", Entrypoint=["/bin/probe", "idle"], Cmd=[])
if "--critest" in sys.argv:
    publish_for_critest()
with http.server.ThreadingHTTPServer(("127.0.0.1", 5000), Registry) as registry:
    print("listening", flush=True)
    registry.serve_forever()
