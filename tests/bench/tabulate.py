"""Usage: tabulate.py FILE. Prints the benchmarks' lines as a table, and writes them as JSON."""

import json
import os
import platform
import sys
from pathlib import Path


def row(figure):
    p99 = f"p99 {figure['p99']:9.2f}" if "p99" in figure else ""
    verdict = ""
    for key, sign in (("at_most", "<="), ("at_least", ">=")):
        if key in figure:
            verdict = f"target {sign} {figure[key]}: {'met' if figure['met'] else 'MISSED'}"
    return f"  {figure['what']:<56}{figure['value']:9.2f} {figure['unit']:<4} {p99:<14} {verdict}"


benchmarks = []
for line in map(str.rstrip, sys.stdin):
    if line.startswith("== "):
        benchmarks.append({"name": line[3:], "notes": [], "figures": []})
    elif line.startswith("{"):
        notes = benchmarks[-1]["notes"]
        benchmarks[-1]["figures"].append(json.loads(line) | {"heading": notes[-1]})
        line = row(json.loads(line)).rstrip()
    else:
        benchmarks[-1]["notes"].append(line)
    print(line, flush=True)

machine = {"kernel": platform.release(), "cpus": os.cpu_count()}
Path(sys.argv[1]).write_text(json.dumps({"machine": machine, "benchmarks": benchmarks}, indent=1))
sys.exit(any(note.startswith("FAIL ") for each in benchmarks for note in each["notes"]))
