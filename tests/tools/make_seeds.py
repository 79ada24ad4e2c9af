"""Usage: make_seeds.py DIRECTORY. Writes well-formed inputs for each fuzzer to start from."""

import contextlib
import hashlib
import json
import ssl
import struct
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import oci

PAGE = 4096


def frame(kind, payload=b"", stream=0, channel=1):
    return struct.pack("<BBxxII", kind, stream, channel, len(payload)) + payload


def field(tag, value):
    data = value if isinstance(value, bytes) else struct.pack("<Q", value)
    return struct.pack("<HI", tag, len(data)) + data


def link_frames():
    greeting = b"fcvmlink" + struct.pack("<IxxxxQQ", 3, 1, 0)
    fields = b"".join(struct.pack("<HI", tag, 1) + b"\1" for tag in range(1, 12))
    frames = [frame(2, b"output", 1), frame(4, b"\1\0\0\0"), frame(3, stream=2), frame(20, fields)]
    yield b"".join(bytes([len(piece)]) + piece for piece in [greeting, *frames, b"", greeting])


def uffd_handshake():
    def region(offset, unit):
        address = (1 << 40) + offset
        return {
            "base_host_virt_addr": address,
            "size": 1 << 22,
            "offset": offset,
            "page_size": unit,
        }

    yield json.dumps([region(0, PAGE), region(1 << 30, 1 << 21)])


def image_names():
    yield from ["nginx", "localhost/a_b:1.0", "[::1]:5000/a/b-c", "a.io/b:c@" + oci.digest(b"")]


def option_values():
    yield from ["1.5GiB", "1h30m", "SIGRTMIN+3", "2026-01-02T03:04:05.6+07:00", "A=b,C=d"]
    yield from ["[::1]:80-81:90-91/udp", "10.0.0.0/8:53", "db:host-gateway", "a 'b c' \\d"]
    yield from ["./a:/b:ro,delegated,name:/c", "[::1]:/a:/b:port=1", "http://u@localhost:1/a"]
    yield from ["nameserver ::1\nsearch a b\noptions ndots:2\n", "\ufeffA=b\r\n# c\r\n", "a/../b"]
    yield from ["ctrl-a,d", "on-failure:3", 'CMD ["a", "b"]', "ENV A='b c' D=e", "EXPOSE 80/udp"]
    yield from ['type=bind,"src=a,b",dst=/c,ro', "type=tmpfs,dst=/a,tmpfs-size=1m,tmpfs-mode=7"]
    yield from ["/a:exec,size=1m", "nofile=1:-1", "net.a/b.c=1", "cap_bpf", "0-2,5", "/dev/fuse:rw"]
    yield from ["no-new-privileges:true", "seccomp=unconfined", "src=a,dst=/b,volume-nocopy=1"]
    yield (
        '{"defaultAction":"SCMP_ACT_ERRNO","architectures":["SCMP_ARCH_X86"],"syscalls":['
        '{"names":["kill"],"action":"SCMP_ACT_ALLOW","includes":{"caps":["CAP_KILL"]},'
        '"args":[{"index":1,"value":9,"valueTwo":1,"op":"SCMP_CMP_MASKED_EQ"}]}]}'
    )


def small_layer():
    return oci.tar(oci.file("a", "text")).rstrip(b"\0").ljust(2048, b"\0")


def manifests():
    layout = oci.Layout()
    image = layout.add_image([small_layer()])
    index = {"schemaVersion": 2, "manifests": [oci.for_platform(image, "amd64")]}
    documents = [json.dumps(index).encode(), layout.blobs[image["digest"]]]
    yield b"\0".join([*documents, oci.configuration([small_layer()])])
    yield 'Basic realm="a", Bearer realm="https://a/b",service="c\\"",scope=d'
    yield oci.oci_archive("a", [small_layer()])
    yield oci.docker_archive("a", [small_layer()] * 2)


def layers():
    attributes = {
        "SCHILY.xattr.user.a": "b",
        "SCHILY.acl.access": "user::rw-,group::r--,other::---",
    }
    entries = [
        [oci.directory("d"), oci.file("d/f", "text"), oci.hard_link("h", "d/f")],
        [oci.symlink("s", "d/.."), oci.file("s/f"), oci.symlink("l", "a" * 90)],
        [oci.file("d/f"), oci.file("d/.wh..wh..opq"), oci.file(".wh.d")],
        [oci.file("x", "text", pax_headers=attributes), oci.entry("c", tarfile.CHRTYPE, 0o600)],
    ]
    for each in entries:
        layer = oci.tar(*each)
        yield layer[: (len(layer.rstrip(b"\0")) // 512 + 3) * 512]
    yield oci.compress(small_layer(), "gzip")
    yield oci.compress(small_layer(), "zstd")


def pack(is_compressed):
    chunk = oci.compress(b"a" * PAGE, "zstd") if is_compressed else b"a" * PAGE
    header = b"fcvmpack" + struct.pack("<IIQQ", 1, is_compressed, 256, 1)
    return header.ljust(PAGE, b"\0") + chunk + struct.pack("<IIII", 0, 3, 2, len(chunk))


def snapshot_files():
    names = ["state", "memory", "memory.1", "scratch.ext4", "image.ext4", "volume.0"]
    mount = {"type": "bind", "source": "/a", "target": "/b"}
    config = {"memory_mib": 1, "vcpu": 1, "hypervisor": "qemu", "cpu": "a", "mounts": [mount]}
    record = {"format": 3, "tag": "a", "config": config, "layers": names[1:3]}
    record |= {"mount_files": names[5:], "files": dict.fromkeys(names, 4)}
    text = json.dumps(record | {"checksums": dict.fromkeys(names, "0" * 32)}).encode()
    contents = struct.pack("<QQ", 0, 4) + b"text" + struct.pack("<QQ", 0, 0)
    yield from [text, pack(False), pack(True), frame(1, bytes(8) + b"output", 1)]
    yield b"fcvmws\1\0" + struct.pack("<II", 1, 2)
    yield b"fcvmsnap" + struct.pack("<QQ", 1, len(text)) + text + contents * len(names)


def artifacts():
    prefix = "application/vnd.fcvm.snapshot."
    names = ["state", "memory", "scratch.ext4", "image.ext4", "scratch.ext4.1"]
    # A zstd frame of 4,096 bytes, with one block that repeats a byte.
    chunk = b"\x28\xb5\x2f\xfd\x60\x00\x0f\x03\x80\x00a"
    entries = [struct.pack("<III", n, 2, len(chunk)) for n in (1, 0)]
    index = b"fcvmindx" + struct.pack("<IQ", 1, 18 * PAGE - 1)
    index += b"".join(entry + hashlib.sha256(b"a" * PAGE).digest() for entry in entries)

    def blob(kind, size=0, **annotations):
        descriptor = {"mediaType": prefix + kind, "digest": oci.digest(b""), "size": size}
        return descriptor | {"annotations": annotations}

    machine = {"memory_mib": 1, "vcpu": 1, "hypervisor": "qemu"}
    kinds = ["index.v1+zstd", "chunks.v1+zstd"]
    blobs = [blob(kind, 2 * len(chunk), **{"fcvm.file": name}) for name in names for kind in kinds]
    manifest = {"config": blob("config.v1+json"), "layers": blobs}
    top = {"manifests": [blob("", **{"fcvm.machine": json.dumps(machine)})]}
    record = {"format": 5, "config": machine, "layers": names[1:2], "disk_layers": names[4:]}
    record |= {"files": dict.fromkeys(names, 18 * PAGE - 1)}
    record |= {"checksums": dict.fromkeys(names, "0" * 32)}
    config = {"snapshot": record, "working_set": {"memory": [0, 1]}}
    for first in top, manifest:
        pieces = [json.dumps(each).encode() for each in (first, manifest, config)]
        pieces += [index] * len(names) + [chunk * 2] * len(names)
        yield b"".join(struct.pack("<H", len(piece)) + piece for piece in pieces)


def guest_disks():
    steps = """mkdir d
        write /etc/passwd d/f
        mkdir upper
        cd upper
        mkdir renamed
        ea_set renamed trusted.overlay.redirect /d
        mkdir d
        ea_set d trusted.overlay.opaque y
        write /etc/passwd f
        ea_set f user.a b
        ln f g
        set_inode_field f links_count 2
        symlink s f
        mknod lost+found c 0 0"""
    with tempfile.NamedTemporaryFile() as disk:
        options = "-q -t ext4 -b 1024 -N 24 -I 256 -O ^has_journal,^metadata_csum,^resize_inode"
        subprocess.run(["mke2fs", *options.split(), disk.name, "64"], check=True)
        disk.truncate(64 * 1024)
        debugfs = ["debugfs", "-w", "-f", "-", disk.name]
        subprocess.run(debugfs, input=steps, text=True, check=True, capture_output=True)
        yield Path(disk.name).read_bytes()


def disk_layers():
    for pages in 8, 32770:
        places = [(0, 1), (1, 1), (1, pages), (2, 2), (2, pages)]
        pieces = b"".join(struct.pack("<BHH", *place, 0) + b"\7" * 11 for place in places)
        free = struct.pack("<8Q", *(page * PAGE for page in (0, 1, 2, 3, 4, 5, 6, pages)))
        yield struct.pack("<H", pages) + pieces + free


def dns_queries():
    for name, kind in ("db", 1), ("DB", 28), ("2.0.213.10.in-addr.arpa", 12):
        labels = b"".join(bytes([len(label)]) + label.encode() for label in name.split("."))
        yield struct.pack(">HHH6x", 7, 256, 1) + labels + struct.pack(">xHH", kind, 1)


def egress_streams():
    head = b"GET / HTTP/1.1\r\nHost: api.test\r\nA: fcvm-secret-KEY-placeholder\r\n"
    chunks = b"Transfer-Encoding: chunked\r\n\r\n8\r\nthe-real\r\n6\r\n-value\r\n0\r\nB: c\r\n\r\n"
    upgrade = b"Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
    yield (
        b"\0"
        + head
        + b"Authorization: Basic YTpi\r\n"
        + chunks
        + b"\xffHTTP/1.1 200 OK\r\n"
        + chunks
    )
    yield b"\3" + head + upgrade + b"\xffHTTP/1.1 101 OK\r\n" + upgrade + b"\x81\x0ethe-real-value"
    hello = ssl.MemoryBIO()
    client = ssl.create_default_context().wrap_bio(ssl.MemoryBIO(), hello, False, "api.test")
    with contextlib.suppress(ssl.SSLWantReadError):
        client.do_handshake()
    yield b"\0" + hello.read()


def shim_messages():
    def message(*fields):
        return b"".join(bytes([number << 3 | 2, len(value)]) + value for number, value in fields)

    stats = message((1, b"containerd.task.v3.Task"), (2, b"Stats"), (3, message((1, b"web"))))
    options = message((1, b"containerd.runc.v1.Options"), (2, message((7, b"/run/root"))))
    yield struct.pack(">IIBx", len(stats), 1, 1) + stats
    yield from (options, message((1, b"web"), (8, message((1, options)))))
    yield from ("unix:///s/a\n", '{"address":"unix:///s/a"}', message((2, b"unix:///s/a")))


def oci_config():
    kill = ["CAP_KILL"]
    process = {
        "args": ["sh"],
        "cwd": "/",
        "env": ["A=b"],
        "user": {"uid": 1, "gid": 2, "additionalGids": [3], "umask": 18},
        "capabilities": {"bounding": kill, "ambient": kill},
        "rlimits": [{"type": "RLIMIT_CORE", "soft": 0, "hard": 2**64 - 1}],
        "consoleSize": {"height": 1, "width": 2},
    }
    resources = {
        "memory": {"limit": 1 << 30},
        "cpu": {"quota": 1000, "shares": 2, "cpus": "0"},
        "devices": [{"allow": True, "type": "a"}],
        "hugepageLimits": [{"pageSize": "2MB", "limit": 0}],
        "unified": {"memory.high": "max"},
    }
    linux = {
        "namespaces": [{"type": kind} for kind in ("pid", "network", "ipc", "uts", "mount")],
        "devices": [{"path": "/dev/fuse", "type": "c", "major": 10, "minor": 229}],
        "sysctl": {"net.core.somaxconn": "1"},
        "maskedPaths": ["/a"],
        "rootfsPropagation": "rslave",
        "resources": resources,
    }
    config = {
        "ociVersion": "1.0.0",
        "root": {"path": "r", "readonly": True},
        "domainname": "d",
        "mounts": [
            {"destination": "/a", "source": "b", "options": ["rbind", "ro", "rprivate"]},
            {"destination": "c", "type": "tmpfs", "options": ["size=1m", "tmpcopyup"]},
        ],
        "hooks": {"prestart": [{"path": "/h", "args": ["h"], "timeout": 1}]},
        "process": process,
        "linux": linux,
    }
    yield json.dumps(config)
    calls = [{"names": ["read"], "action": "SCMP_ACT_ERRNO"}]
    linux["seccomp"] = {"defaultAction": "SCMP_ACT_ALLOW", "syscalls": calls}
    yield json.dumps(config)


def fuse_requests():
    yield b"\1\2\1u\0"


def volume_state():
    link = frame(2, field(5, 1) + field(6, b"u") + field(8, 1) + field(9, 0o120000), channel=2)
    below = frame(2, field(5, 2) + field(6, b"secret") + field(9, 0o100000), channel=3)
    orphan = frame(2, field(8, 1), channel=4) + frame(3, field(9, 0o600) + field(10, 4), channel=4)
    handles = [frame(5, field(13, node) + field(14, 2), channel=node) for node in (3, 4)]
    yield b"".join([link, below, orphan, frame(4, field(12, b"text")), *handles, frame(6)])


if __name__ == "__main__":
    for seeds in (
        *(link_frames, uffd_handshake, image_names, option_values, disk_layers, dns_queries),
        *(manifests, layers, snapshot_files, fuse_requests, volume_state, guest_disks),
        *(shim_messages, oci_config, artifacts, egress_streams),
    ):
        directory = Path(sys.argv[1], seeds.__name__)
        directory.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds()):
            (directory / str(number)).write_bytes(seed.encode() if isinstance(seed, str) else seed)
