"""Usage: verdicts.py critest REPORT | tap DIRECTORY | compare BASELINE VERDICTS EXCEPTIONS [FOCUS]

The first two print a line for each test of a suite: "pass" or "fail", and its name. The last fails
if a test passes in BASELINE, does not in VERDICTS, and is not among the exceptions; or if an
exception is not needed.
"""

import json
import re
import sys
from pathlib import Path

# What differs between two runs of one test.
ACCIDENTS = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|/\S*ocitest\d+")


def critest(report):
    for spec in json.loads(Path(report).read_text())[0]["SpecReports"]:
        if spec["LeafNodeType"] == "It" and spec["State"] not in ("skipped", "pending"):
            verdict = "pass" if spec["State"] == "passed" else "fail"
            print(verdict, *spec["ContainerHierarchyTexts"], spec["LeafNodeText"])


def tap(directory):
    for path in sorted(Path(directory).glob("*.tap")):
        for line in path.read_text(errors="replace").splitlines():
            found = re.match(r"(not )?ok\b[ \d]*(?:- )?(.*)", line)
            if found and "# SKIP" not in line:
                print("fail" if found[1] else "pass", f"{path.stem}:", ACCIDENTS.sub("*", found[2]))


def passed_in(path):
    """Several tests may have one name, and then all must pass."""
    names = {"pass": set(), "fail": set()}
    for line in Path(path).read_text().splitlines():
        verdict, name = line.split(" ", 1)
        names[verdict].add(name)
    return names["pass"] - names["fail"]


def exceptions_in(path):
    for line in Path(path).read_text().splitlines():
        if line and not line.startswith("#"):
            pattern, _, reason = line.partition(" # ")
            if not reason:
                sys.exit(f"{path}: there is no reason for {line}")
            yield pattern.strip()


def compare(baseline, verdicts, exceptions, focus=""):
    wanted = {name for name in passed_in(baseline) if re.search(focus, name.split(": ")[0])}
    if not wanted:
        sys.exit("runc passed none of these tests")
    missed = wanted - passed_in(verdicts)
    excused = {
        pattern: {name for name in missed if re.search(pattern, name)}
        for pattern in exceptions_in(exceptions)
    }
    faults = sorted(missed.difference(*excused.values()))
    if not focus:
        faults += [f"needless exception: {pattern}" for pattern in excused if not excused[pattern]]
    print(*faults, f"{len(wanted) - len(missed)} of runc's {len(wanted)} passed", sep="\n")
    sys.exit(bool(faults))


{"critest": critest, "tap": tap, "compare": compare}[sys.argv[1]](*sys.argv[2:])
