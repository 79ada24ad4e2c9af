"""Builds layers and image archives, entry by entry, for the tests."""

import gzip
import hashlib
import io
import json
import os
import subprocess
import tarfile

IS_ARM = os.uname().machine == "aarch64"
OWN_ARCHITECTURE, OTHER_ARCHITECTURE = ("arm64", "amd64") if IS_ARM else ("amd64", "arm64")

MANIFEST = "application/vnd.oci.image.manifest.v1+json"
INDEX = "application/vnd.oci.image.index.v1+json"
CONFIG = "application/vnd.oci.image.config.v1+json"
LAYER = "application/vnd.oci.image.layer.v1.tar"


def entry(name, kind, mode, data=b"", **fields):
    info = tarfile.TarInfo(name)
    info.type, info.mode, info.size = kind, mode, len(data)
    for key, value in fields.items():
        setattr(info, key, value)
    return info, data


def file(name, data=b"", mode=0o644, **fields):
    data = data.encode() if isinstance(data, str) else data
    return entry(name, tarfile.REGTYPE, mode, data, **fields)


def directory(name, mode=0o755, **fields):
    return entry(name, tarfile.DIRTYPE, mode, **fields)


def symlink(name, target):
    return entry(name, tarfile.SYMTYPE, 0o777, linkname=target)


def hard_link(name, target, mode=0o644):
    return entry(name, tarfile.LNKTYPE, mode, linkname=target)


def tar(*entries):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=tarfile.PAX_FORMAT) as archive:
        for info, data in entries:
            archive.addfile(info, io.BytesIO(data))
    return out.getvalue()


def digest(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


def compress(data, method):
    if method == "zstd":
        return subprocess.check_output(["zstd", "-q"], input=data)
    return gzip.compress(data, 1, mtime=0) if method == "gzip" else data


def configuration(layers, architecture=OWN_ARCHITECTURE, **defaults):
    rootfs = {"type": "layers", "diff_ids": [digest(layer) for layer in layers]}
    document = {"architecture": architecture, "os": "linux", "config": defaults, "rootfs": rootfs}
    return json.dumps(document).encode()


class Layout:
    """The blobs of an OCI layout."""

    def __init__(self):
        self.blobs = {}

    def add(self, media_type, data):
        self.blobs[digest(data)] = data
        return {"mediaType": media_type, "digest": digest(data), "size": len(data)}

    def add_document(self, media_type, **members):
        document = {"schemaVersion": 2, "mediaType": media_type, **members}
        return self.add(media_type, json.dumps(document).encode())

    def add_image(self, layers, methods=None, config=None, **defaults):
        methods = methods or ["gzip"] * len(layers)
        return self.add_document(
            MANIFEST,
            config=self.add(CONFIG, config or configuration(layers, **defaults)),
            layers=[
                self.add(LAYER + (f"+{method}" if method else ""), compress(layer, method))
                for layer, method in zip(layers, methods)
            ],
        )

    def archive(self, *manifests):
        members = {
            "oci-layout": '{"imageLayoutVersion": "1.0.0"}',
            **{"blobs/" + name.replace(":", "/"): data for name, data in self.blobs.items()},
            "index.json": json.dumps({"schemaVersion": 2, "manifests": manifests}),
        }
        # skopeo gives what it unpacks these owners, which only root could do for another's.
        owner = {"uid": os.getuid(), "gid": os.getgid()}
        return tar(
            *(directory(name, **owner) for name in ("blobs", "blobs/sha256")),
            *(file(name, data, **owner) for name, data in members.items()),
        )


def named(descriptor, name):
    return {**descriptor, "annotations": {"org.opencontainers.image.ref.name": name}}


def for_platform(descriptor, architecture, system="linux"):
    return {**descriptor, "platform": {"os": system, "architecture": architecture}}


def oci_archive(name, layers, **options):
    layout = Layout()
    image = layout.add_image(layers, **options)
    return layout.archive(named(image, name) if name else image)


def docker_archive(name, layers, **defaults):
    """As `docker save` wrote before version 25: a layer that repeats is a link to the first."""
    config = configuration(layers, **defaults)
    config_name = digest(config).removeprefix("sha256:") + ".json"
    paths = [f"{number}/layer.tar" for number in range(len(layers))]
    members = [
        file(path, layer)
        if paths[layers.index(layer)] == path
        else symlink(path, "../" + paths[layers.index(layer)])
        for path, layer in zip(paths, layers)
    ]
    manifest = [{"Config": config_name, "RepoTags": [name], "Layers": paths}]
    return tar(*members, file(config_name, config), file("manifest.json", json.dumps(manifest)))
