"""Usage: make_images.py BUSYBOX DIRECTORY. Writes NAME.tar for each function marked @image."""

import json
import struct
import subprocess
import sys
import tarfile
from pathlib import Path

import oci
from oci import directory, entry, file, hard_link, oci_archive, symlink, tar

BUSYBOX = Path(sys.argv[1]).read_bytes()
APPLETS = subprocess.check_output([sys.argv[1], "--list"], text=True).split()
BASE = tar(
    directory("tmp", 0o1777),
    file("bin/busybox", BUSYBOX, 0o755),
    *(symlink(f"bin/{name}", "busybox") for name in APPLETS if name != "busybox"),
)
NET_RAW = struct.pack("<5I", 0x02000001, 1 << 13, 0, 0, 0).decode("latin-1")
WITH_NET_RAW = {"SCHILY.xattr.security.capability": NET_RAW}
SMALL = tar(file("greeting", "hello\n"))


def image(make):
    name = make.__name__.replace("_", "-")
    Path(sys.argv[2], name + ".tar").write_bytes(make(name))


@image
def configured(name):
    layer = tar(
        file("etc/passwd", "root:x:0:0::/root:/bin/sh\napp:x:1000:1001::/home/app:/bin/sh\n"),
        file("etc/group", "root:x:0:\napp:x:1001:\nextra:x:2000:other,app\nstaff:x:50:\n"),
        file("etc/hosts"),
        symlink("etc/resolv.conf", "/run/nowhere/resolv.conf"),
        file("app/say", '#!/bin/sh\n[ "$1" != run ] || exec sh -c "$2"\necho "$@"\n', 0o755),
        file("opt/t/hi", "#!/bin/sh\necho hi\n", 0o755),
    )
    return oci_archive(
        name,
        [BASE, layer],
        Entrypoint=["./say"],
        Cmd=["a"],
        WorkingDir="/app",
        User="app",
        Env=["PATH=/opt/t:/bin", "FROM_IMAGE=1", "REPLACED=old"],
        StopSignal="SIGUSR1",
    )


@image
def layered(name):
    lower = tar(
        file("d/old"),
        file("d/deep/old"),
        file("gone"),
        file("was-file"),
        file("was-dir/old"),
        directory("usr/lib"),
        symlink("lib", "usr/lib"),
        symlink("up", "../../.."),
        file("first", "linked\n"),
        file("1", "gzip\n"),
    )
    upper = tar(
        file("d/new"),
        file("d/deep/new"),
        file("d/.wh..wh..opq"),
        file(".wh.gone"),
        file("kept"),
        file(".wh.kept"),
        directory("was-file"),
        file("was-dir"),
        file("lib/through-link"),
        file("up/at-root"),
        hard_link("second", "first"),
        file("2", "zstd\n"),
    )
    special = tar(
        file("s", "", 0o4755),
        directory("own", 0o700, uid=999, gid=999),
        file("far", uid=3000000, gid=70000, mtime=4102444800),
        file("c/cat", BUSYBOX, 0o755, pax_headers=WITH_NET_RAW),
        entry("pipe", tarfile.FIFOTYPE, 0o600),
        entry("device", tarfile.CHRTYPE, 0o666, devmajor=1, devminor=300),
        symlink("long-link", "x" * 300),
        file("names/cafe\u0301"),
        file("names/\udcff"),
        file("holes", bytes(1 << 20) + b"end"),
        *(file(f"many/{number:05}", str(number)) for number in range(20000)),
        *(file(f"accents/é{number}", "x") for number in range(1000)),
        file("3", "plain\n"),
    )
    layers = [BASE, lower, upper, special]
    methods = ["gzip", "gzip", "zstd", None]
    return oci_archive(name, layers, methods=methods, Cmd=["sh"], Env=["PATH=/bin"])


@image
def declared(name):
    layer = tar(
        directory("data", 0o750, uid=70, gid=71),
        file("data/seed", "image\n", uid=70, gid=71),
        directory("empty", 0o770, uid=72, gid=73),
        directory("other", 0o711, uid=74, gid=75),
        file("other/deep/file", "other\n"),
        symlink("alias", "/other"),
        file("kinds/cat", BUSYBOX, 0o755, pax_headers=WITH_NET_RAW),
        file("kinds/holes", bytes(1 << 20) + b"end", 0o4755, uid=3000000, mtime=4102444800),
        hard_link("kinds/same", "kinds/holes", 0o4755),
        symlink("kinds/short", "cat"),
        symlink("kinds/long", "x" * 300),
        entry("kinds/pipe", tarfile.FIFOTYPE, 0o600, uid=70),
        entry("kinds/device", tarfile.CHRTYPE, 0o666, devmajor=1, devminor=300),
    )
    volumes = dict.fromkeys(["/data", "/unmade/", "/empty", "/srv/inner"], {})
    return oci_archive(name, [BASE, layer], Env=["PATH=/bin"], Volumes=volumes)


@image
def checked(name):
    """Only Docker's format has health checks, but engines write them in both."""
    check = {"Test": ["CMD-SHELL", 'test -e "$MARK" && [ $(id -u) = 7 ]'], "Interval": 10**8}
    settings = {"Env": ["PATH=/bin", "MARK=ready"], "WorkingDir": "/tmp", "User": "7"}
    return oci_archive(name, [BASE], Healthcheck=check | {"Retries": 2}, **settings)


@image
def legacy_docker(name):
    return oci.docker_archive(f"{name}:1", [SMALL, tar(file("greeting", "other\n")), SMALL])


@image
def nameless(_):
    return oci_archive(None, [SMALL])


@image
def multi_platform(name):
    """As recent Docker saves one: the index names platforms whose blobs are left out."""
    layout = oci.Layout()
    absent = oci.Layout().add_image([SMALL], architecture=oci.OTHER_ARCHITECTURE)
    entries = [
        oci.for_platform(absent, oci.OTHER_ARCHITECTURE),
        oci.for_platform(absent, "unknown", "unknown"),
        oci.for_platform(layout.add_image([SMALL]), oci.OWN_ARCHITECTURE),
    ]
    return layout.archive(oci.named(layout.add_document(oci.INDEX, manifests=entries), name))


@image
def two_platforms(name):
    layout = oci.Layout()
    entries = [
        oci.for_platform(layout.add_image([SMALL], architecture=architecture), architecture)
        for architecture in (oci.OTHER_ARCHITECTURE, oci.OWN_ARCHITECTURE)
    ]
    return layout.archive(oci.named(layout.add_document(oci.INDEX, manifests=entries), name))


@image
def foreign(name):
    return oci_archive(name, [SMALL], architecture=oci.OTHER_ARCHITECTURE)


@image
def wrong_blob(name):
    layout = oci.Layout()
    manifest = layout.add_image([SMALL], methods=[None])
    layout.blobs[oci.digest(SMALL)] = SMALL.replace(b"hello", b"jello")
    return layout.archive(oci.named(manifest, name))


@image
def wrong_diff_id(name):
    return oci_archive(name, [SMALL], config=oci.configuration([tar()]))


@image
def escaping(name):
    return oci_archive(name, [tar(file("a/../../outside"))])


@image
def escaping_link(name):
    return oci_archive(name, [tar(hard_link("shadow", "../etc/shadow"))])


@image
def link_loop(name):
    return oci_archive(name, [tar(symlink("a", "b"), symlink("b", "a"), file("a/file"))])


@image
def too_many_layers(name):
    return oci_archive(name, [SMALL] * 513)


def start_of_file(size):
    header, _ = file("huge")
    header.size = size
    return header.tobuf(tarfile.PAX_FORMAT) + bytes(4096)


@image
def too_large(name):
    return oci_archive(name, [start_of_file(1 << 40)])


@image
def bomb(name):
    return oci_archive(name, [start_of_file(100 << 30)])


@image
def endless_padding(name):
    return oci_archive(name, [SMALL + bytes(70 << 20)])


@image
def huge_manifest(_):
    return tar(file("index.json", json.dumps({"padding": " " * (17 << 20)})))


@image
def control_characters(name):
    return oci_archive(name, [tar(file("\x1b[2J\u009b/../../x"))])
