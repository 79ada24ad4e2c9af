"""Writes base.tar, app.tar, which has the base's layers and more, and impostor.tar.

The impostor claims the base's layers too, and has others in their place.
"""

import random
import struct
import tarfile
from pathlib import Path

import oci
from oci import directory, entry, file, hard_link, symlink, tar


def attributes(**values):
    return {"pax_headers": {f"SCHILY.xattr.user.{name}": text for name, text in values.items()}}


def acl(user):
    rows = [(1, 6, -1), (2, 4, user), (4, 4, -1), (16, 4, -1), (32, 0, -1)]
    data = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *row) for row in rows)
    return {
        "pax_headers": {
            "SCHILY.xattr.system.posix_acl_access": data.decode("ascii", "surrogateescape")
        }
    }


BASE = [
    tar(
        directory(".", 0o750, uid=5, mtime=77),
        file("dropped-early", random.Random(1).randbytes(20000)),
        file("large", random.Random(2).randbytes(2 << 20)),
        file("holes", bytes(1 << 20) + b"end"),
        file("far", "far", 0o4755, uid=3000000, gid=70000, mtime=4102444800),
        file("exact", pax_headers={"mtime": "1000.123456789"}),
        file("marked", "m", **attributes(a="1", b="x" * 500)),
        file("shared", "s", 0o640, **acl(1234)),
        entry("char", tarfile.CHRTYPE, 0o666, devmajor=1, devminor=300),
        entry("block", tarfile.BLKTYPE, 0o600, devmajor=259, devminor=7),
        entry("nothing", tarfile.CHRTYPE, 0o600),
        entry("pipe", tarfile.FIFOTYPE, 0o600),
        symlink("long-link", "x" * 300),
        file("names/\udcff"),
        *(file(f"many/{number:05}", str(number)) for number in range(500)),
    ),
    tar(
        file(".wh.dropped-early"),
        directory("own", 0o700, uid=999, mtime=5, **attributes(kept="yes")),
        file("own/old", "old"),
        file("opaque/old"),
        file("opaque/deep/old"),
        file("gone/deep/file"),
        file("was-file"),
        file("was-dir/old"),
        directory("usr/lib"),
        symlink("lib", "usr/lib"),
        symlink("was-link", "usr"),
        file("same-size", "one"),
        file("remarked", **attributes(a="1")),
        *(file(name, name) for name in ("gains", "loses", "splits", "stays")),
        *(hard_link(f"{name}-too", name) for name in ("loses", "splits", "stays")),
        file("joins", "j"),
        file("joins-too", "j"),
    ),
]
UPPER = tar(
    file("own/new", "new"),
    file("opaque/deep/new"),
    file("opaque/.wh..wh..opq"),
    file(".wh.gone"),
    file("many/.wh.00007"),
    directory("was-file"),
    file("was-dir"),
    directory("was-link"),
    file("lib/through-link"),
    file("same-size", "two"),
    file("remarked", **attributes(a="2")),
    hard_link("gains-too", "gains"),
    file(".wh.loses"),
    file("splits-too", "splits"),
    hard_link("joins-too", "joins"),
    hard_link("nothing-too", "nothing"),
)

Path("base.tar").write_bytes(oci.oci_archive("base", BASE))
Path("app.tar").write_bytes(oci.oci_archive("app", [*BASE, UPPER]))
Path("impostor.tar").write_bytes(
    oci.oci_archive(
        "impostor",
        [tar(file("evil")), BASE[1], UPPER],
        config=oci.configuration([*BASE, UPPER], User="1"),
    )
)
