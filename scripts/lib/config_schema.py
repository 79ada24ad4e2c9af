"""What rootfs-config.toml may hold, and reading it."""

from __future__ import annotations

import difflib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomllib

MAX_FILE_BYTES = 1 << 20

Table = dict[str, Any]


class ConfigError(Exception):
    pass


@dataclass(frozen=True)
class Text:
    pattern: str = r"[^\0]*"
    meaning: str = "a string"


@dataclass(frozen=True)
class Texts:
    item: Text
    may_be_one: bool = False


@dataclass(frozen=True)
class Named:
    """A table whose keys the user chooses."""

    key: Text
    value: Rule


@dataclass(frozen=True)
class Unused:
    """The Rust fcvm has it, and it means nothing here."""


Rule = Text | Texts | Named | Unused | dict[str, Any]

LINE = Text(r"[^\0-\x1f\x7f]*", "one line of text")
PATH = Text(r"[^\0]+", "a path")
URL = Text(r"https?://[^\0-\x20]+", "an http or https URL")
DIGEST = Text(r"(sha256:)?[0-9a-f]{64}", "a SHA-256 digest")
NAME = Text(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,62}", "a name of letters, digits, '.', '_' and '-'")
VERSION = Text(r"[0-9]+\.[0-9]+(\.[0-9]+)?", 'a version such as "6.12"')
BOOT_ARGS = Text(r"[ -~]{0,1024}", "up to 1,024 characters of ASCII")
PACKAGE = Text(r"[a-z0-9][a-z0-9.+-]+(=[A-Za-z0-9.+:~-]+)?", "a package's name")
UNIT = Text(r"[A-Za-z0-9][A-Za-z0-9:_.@\\-]*", "a unit's name")
FILE = Text(r"(/(?!\.\.?(/|$))[^/\0-\x1f]{1,255}){1,64}", "an absolute path without . or ..")

BUILD = {
    "kernel_version": VERSION,
    "kernel_source": PATH,
    "kernel_config": Texts(PATH, may_be_one=True),
    "patches_dir": Text(meaning="a path"),
    "build_inputs": Texts(PATH),
    "boot_args": BOOT_ARGS,
}
PROFILE = {
    **BUILD,
    "description": LINE,
    "kernel_repo": Text(r"[A-Za-z0-9_.-]+/[A-Za-z0-9_.-]+", "OWNER/REPOSITORY"),
    "kernel_sha": Text(r"[0-9a-f]{12}", "12 hexadecimal digits"),
    "base_config_url": URL,
    "kernel_local_path": PATH,
    "kernel_url": URL,
    "kernel_sha256": DIGEST,
    "kernel_archive_path": PATH,
    "modules": Texts(NAME),
    "firecracker_bin": PATH,
    "firecracker_args": LINE,
    "host_kernel": BUILD,
    **dict.fromkeys(
        ["firecracker_repo", "firecracker_branch", "fuse_readers", "rootfs_type"], Unused()
    ),
}
SCHEMA = {
    "kernel_profiles": Named(NAME, {"amd64": PROFILE, "arm64": PROFILE}),
    "base": {
        "codename": Text(r"[a-z]+", 'a codename such as "bookworm"'),
        "version": LINE,
        "mirror": URL,
        "amd64": Unused(),
        "arm64": Unused(),
    },
    "packages": Named(NAME, Texts(PACKAGE)),
    "services": {"enable": Texts(UNIT), "disable": Texts(UNIT)},
    "files": Named(FILE, {"content": Text(), "mode": Text(r"[0-7]{3,4}", 'a mode such as "0755"')}),
    **dict.fromkeys(
        ["paths", "kernel", "pasta", "firecracker", "cloud_hypervisor", "fstab", "cleanup"],
        Unused(),
    ),
}


def quoted(value: object) -> str:
    return json.dumps(value, default=str, ensure_ascii=False)


def member(place: str, key: str) -> str:
    spelling = key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else quoted(key)
    return f"{place}.{spelling}" if place else spelling


def check_text(value: object, rule: Text, place: str) -> None:
    if not isinstance(value, str) or not re.fullmatch(rule.pattern, value):
        raise ConfigError(f"{place}: {quoted(value)[:80]} is not {rule.meaning}")


def check_table(table: Table, rule: Named | dict[str, Any], place: str) -> list[str]:
    unused = []
    for key, value in table.items():
        if isinstance(rule, Named):
            check_text(key, rule.key, place)
        elif key not in rule:
            near = difflib.get_close_matches(key, rule, 1)
            hint = f"did you mean {near[0]}?" if near else "see fcvm-config(5)"
            raise ConfigError(f"{member(place, key)}: unknown key; {hint}")
        unused += check(
            value, rule.value if isinstance(rule, Named) else rule[key], member(place, key)
        )
    return unused


def check(value: object, rule: Rule, place: str) -> list[str]:
    """Returns the places of the keys that have no effect."""
    if isinstance(rule, Unused):
        return [place]
    if isinstance(rule, Text):
        check_text(value, rule, place)
    elif isinstance(rule, Texts):
        if not isinstance(value, list) and not rule.may_be_one:
            raise ConfigError(f"{place}: expected a list, each item {rule.item.meaning}")
        for item in value if isinstance(value, list) else [value]:
            check_text(item, rule.item, place)
    elif isinstance(value, dict):
        return check_table(value, rule, place)
    else:
        raise ConfigError(f"{place}: expected a table")
    return []


def load(path: Path) -> tuple[Table, list[str]]:
    """Returns the checked file, and its keys that have no effect."""
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise ConfigError("it is larger than 1 MiB")
    try:
        table = tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"line {line} is not UTF-8") from None
    except ValueError as error:
        raise ConfigError(str(error)) from None
    except RecursionError:
        raise ConfigError("it is nested too deeply") from None
    return table, check(table, SCHEMA, "")
