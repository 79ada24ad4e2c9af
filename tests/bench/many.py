"""Large inputs: four times as many variables or records should cost about four times as much."""

import json
import shutil
import subprocess
import tempfile
import time

from measure import STORE, Median, fcvm, report

ROUNDS = 5


def measure(what, *command):
    samples = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        subprocess.run(["fcvm", *command], check=True, stdout=subprocess.DEVNULL)
        samples.append((time.perf_counter() - start) * 1000)
    report(what, Median(samples), "ms")


def measure_variables(count):
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(f"VARIABLE_{number}=value\n" for number in range(count))
        file.flush()
        given = ["--env-file", file.name]
        fcvm("run", "-d", "--name", "many", *given, "fcvm:busybox", "sleep", "1d")
        measure(f"run with {count} variables", "run", *given, "fcvm:busybox", "true")
        measure(f"exec with {count} variables", "exec", *given, "many", "true")
        fcvm("rm", "-f", "many")


def measure_tree(count):
    """Each VM has four forks."""
    directories = [STORE / "vms" / f"ended-{number}" for number in range(count)]
    for number, directory in enumerate(directories):
        config = {"forked_from": {"vm_id": f"{(number - 1) // 4:032x}"}} if number else {}
        record = {"format": 1, "vm_id": f"{number:032x}", "name": directory.name}
        directory.mkdir()
        (directory / "vm.json").write_text(json.dumps(record | {"config": config}))
    measure(f"ls --tree of {count} records", "ls", "-a", "--tree")
    for directory in directories:
        shutil.rmtree(directory)


for size in 0, 5000, 20000:
    measure_variables(size)
for size in 1250, 5000:
    measure_tree(size)
