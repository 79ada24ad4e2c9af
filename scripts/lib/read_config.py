"""Turns a part of rootfs-config.toml into assignments for set-up's shell, and files for it to use.

Usage: read_config.py FILE DIRECTORY (check | base | kernel PROFILE ARCH | host-kernel PROFILE ARCH)
"""

from __future__ import annotations

import glob
import hashlib
import json
import os
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from config_schema import PROFILE, ConfigError, Table, Text, load, member, quoted

SHIPPED = Path(__file__).parent.parent / "guests" / "rootfs-config.toml"
SOURCES = ("kernel_local_path", "kernel_url", "kernel_version")
UBUNTU_RELEASES = {"22.04": "jammy", "24.04": "noble", "26.04": "resolute"}
DEBIAN_RELEASES = {"12": "bookworm", "13": "trixie", "14": "forky", "unstable": "sid"}

Settings = dict[str, str]


@dataclass
class Section:
    """A table of the file, with what is needed to find the files that it names."""

    table: Table
    place: str
    directory: Path

    def texts(self, key: str) -> list[str]:
        value = self.table.get(key) or []
        return [value] if isinstance(value, str) else value

    def error(self, key: str, problem: str) -> ConfigError:
        return ConfigError(f"{member(self.place, key)}: {problem}")

    def find(self, key: str, name: str) -> Path:
        for directory in (self.directory, SHIPPED.parent):
            path = directory / os.path.expanduser(name)
            if path.exists():
                return path.absolute()
        raise self.error(key, f"there is no {self.directory / name}")

    def match(self, pattern: str) -> list[Path]:
        for directory in (self.directory, SHIPPED.parent):
            paths = [
                directory / name for name in glob.glob(pattern, root_dir=directory, recursive=True)
            ]
            if files := sorted(
                path for path in paths if path.is_file() and path.suffix != ".disabled"
            ):
                return files
        raise self.error("build_inputs", f"no file matches {pattern}")


def find_profile(config: Table, path: Path, name: str, arch: str) -> Section:
    known: set[str] = set()
    for table, directory in ((config, path.parent), (load(SHIPPED)[0], SHIPPED.parent)):
        profiles = {
            key: value[arch]
            for key, value in table.get("kernel_profiles", {}).items()
            if arch in value
        }
        if name in profiles:
            return Section(profiles[name], member(member("kernel_profiles", name), arch), directory)
        known.update(profiles)
    raise ConfigError(
        f"there is no kernel profile {name} for {arch}; there are {', '.join(sorted(known))}"
    )


def stage_build(section: Section, out: Path) -> Settings:
    """Writes kernel.conf and patches/, and gives the digest of the inputs."""
    configs = [section.find("kernel_config", name) for name in section.texts("kernel_config")]
    patches = [
        patch
        for name in section.texts("patches_dir")
        for patch in sorted(section.find("patches_dir", name).glob("*.patch"))
    ]
    lines = [
        line.strip()
        for path in configs
        for line in path.read_text("utf-8-sig", "replace").splitlines()
    ]
    (out / "kernel.conf").write_text("".join(f"{line}\n" for line in lines), "utf-8")
    (out / "patches").mkdir()
    for patch in patches:
        (out / "patches" / patch.name).write_bytes(patch.read_bytes())

    inputs = [path for pattern in section.texts("build_inputs") for path in section.match(pattern)]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in inputs or configs + patches))
    settings = {"kernel_sha": section.table.get("kernel_sha", digest.hexdigest()[:12])}
    for source in section.texts("kernel_source"):
        settings["kernel_source"] = (
            source if "://" in source else str(section.find("kernel_source", source))
        )
    return settings


def plain_settings(section: Section) -> Settings:
    return {
        key: section.table.get(key, "") for key, rule in PROFILE.items() if isinstance(rule, Text)
    }


def read_kernel(profile: Section, out: Path) -> Settings:
    settings = plain_settings(profile)
    source = next((key for key in SOURCES if key in profile.table), None)
    if source == "kernel_local_path":
        settings[source] = str(profile.find(source, settings[source]))
    elif source == "kernel_url" and not settings["kernel_sha256"]:
        raise profile.error("kernel_url", "it needs kernel_sha256, the digest of what it downloads")
    elif source == "kernel_version":
        settings |= stage_build(profile, out)
    for key in (
        "kernel_repo",
        "kernel_config",
        "patches_dir",
        "kernel_source",
        "kernel_archive_path",
    ):
        if not source and key in profile.table:
            raise profile.error(
                key, f"it needs {'kernel_url' if 'archive' in key else 'kernel_version'}"
            )
    if source and profile.texts("modules"):
        raise profile.error(
            "modules", f"only the distribution's kernel has modules, and this has {source}"
        )
    if "/" in settings["firecracker_bin"]:
        settings["firecracker_bin"] = str(
            profile.find("firecracker_bin", settings["firecracker_bin"])
        )
    return settings | {"modules": " ".join(profile.texts("modules"))}


def read_host_kernel(profile: Section, out: Path) -> Settings:
    if "host_kernel" not in profile.table:
        raise ConfigError(f"{profile.place} has no table host_kernel")
    inherited = {
        key: profile.table[key] for key in ("kernel_version", "boot_args") if key in profile.table
    }
    host = Section(
        inherited | profile.table["host_kernel"],
        member(profile.place, "host_kernel"),
        profile.directory,
    )
    if "kernel_version" not in host.table:
        raise host.error("kernel_version", "it is missing")
    return plain_settings(host) | stage_build(host, out)


def read_base(config: Table, out: Path) -> Settings:
    """Writes each of [files] under files/."""
    shipped = load(SHIPPED)[0]
    base, packages, services = (
        config.get(key, shipped[key]) for key in ("base", "packages", "services")
    )
    version = base.get("version", "12")
    codename = base.get("codename") or (UBUNTU_RELEASES | DEBIAN_RELEASES).get(version)
    if not codename:
        raise ConfigError(
            f"base.version: {quoted(version)} is no release known here; give base.codename"
        )
    (out / "files").mkdir()
    for name, file in config.get("files", {}).items():
        path = out / "files" / name.lstrip("/")
        if "content" not in file:
            raise ConfigError(f"{member('files', name)}: it has no content")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(file["content"], "utf-8")
        except (FileExistsError, NotADirectoryError, IsADirectoryError):
            raise ConfigError(
                f"{member('files', name)}: one path is both a file and a directory"
            ) from None
        path.chmod(int(file.get("mode", "644"), 8))
    return {
        "codename": codename,
        "mirror": base.get("mirror", ""),
        "components": "main" if codename in DEBIAN_RELEASES.values() else "main,universe",
        "packages": " ".join(sorted({name for names in packages.values() for name in names})),
        "enable": " ".join(services.get("enable", [])),
        "disable": " ".join(services.get("disable", [])),
        "files_sha": hashlib.sha256(
            json.dumps(config.get("files", {}), sort_keys=True).encode()
        ).hexdigest(),
    }


def report(path: Path, message: str) -> None:
    print(
        "".join(c if c.isprintable() else "?" for c in f"fcvm: {path}: {message}"), file=sys.stderr
    )


def read(path: Path, out: Path, part: str, *names: str) -> Settings:
    config, unused = load(path)
    if part == "check":
        if unused:
            report(path, f"warning: these have no effect here: {', '.join(unused)}")
        return {}
    if part == "base":
        return read_base(config, out)
    return (read_kernel if part == "kernel" else read_host_kernel)(
        find_profile(config, path, *names), out
    )


def main() -> int:
    path = Path(sys.argv[1])
    try:
        settings = read(path, Path(sys.argv[2]), *sys.argv[3:])
    except ConfigError as error:
        report(path, str(error))
        return 125
    except OSError as error:
        report(Path(error.filename or path), error.strerror or str(error))
        return 125
    sys.stdout.buffer.write(
        os.fsencode("".join(f"config_{k}={shlex.quote(v)}\n" for k, v in settings.items()))
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
