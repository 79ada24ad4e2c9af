"""What an idle clone of nginx costs: wake-ups, and the memory of the guest and of the helpers."""

import os
import time
from pathlib import Path

from measure import FIXTURES, fcvm, mappings, record_of, report, vmm_of

IDLE_SECONDS = 10
FETCH = ["curl", "-fs", "--retry", "60", "--retry-delay", "1", "--retry-connrefused", "localhost"]


def helpers_of(name):
    """Its runner, and the runner's descendants but the VMM."""
    found, vmm = [record_of(name)["pid"]], vmm_of(name)
    for pid in found:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        found += [int(child) for child in children if int(child) != vmm]
    return {Path(f"/proc/{pid}/comm").read_text().strip(): pid for pid in found}


def wake_ups(pid):
    tasks = os.listdir(f"/proc/{pid}/task")
    return sum(int(Path(f"/proc/{pid}/task/{t}/schedstat").read_text().split()[2]) for t in tasks)


def mib(maps, counter):
    return sum(counters[counter] for _, counters in maps) / 1024


fcvm("load", "-i", FIXTURES / "nginx.tar")
fcvm("run", "-d", "--name", "source", "nginx")
fcvm("exec", "source", *FETCH)
fcvm("snapshot", "create", "source", "--tag", "nginx")
fcvm("rm", "-f", "source")
for each in ("first", "second"):
    fcvm("snapshot", "run", "--snapshot", "nginx", "-d", "--name", each)
helpers = helpers_of("first")
time.sleep(IDLE_SECONDS)
before = {name: wake_ups(pid) for name, pid in helpers.items()}
time.sleep(IDLE_SECONDS)

for name, pid in helpers.items():
    target = 0 if name.startswith("fcvm") else None
    report(f"{name}: wake-ups in {IDLE_SECONDS} s", wake_ups(pid) - before[name], "", target)
    report(f"{name}: PSS", mib(mappings(pid), "Pss"), "MiB")
together = sum(mib(mappings(pid), "Pss") for pid in helpers.values())
report("all of these, beside one sibling's", together, "MiB", at_most=3)
guest = [each for each in mappings(vmm_of("first")) if each[0].endswith("/memory")]
report("the guest's private memory", mib(guest, "Anonymous"), "MiB", at_most=5)
report("the guest's PSS", mib(guest, "Pss"), "MiB")
