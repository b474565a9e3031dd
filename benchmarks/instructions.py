"""A second opinion on the projections: the ARM instructions that each stage takes, under qemu.

    python benchmarks/instructions.py    # after scripts/test-slow has built its Debian roots

The count depends on neither this machine nor its load. What a board makes of it is an assumption.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import paced

from support import arm
from turnkeeper.runners.meter import BUDGETS

# Core, clock in Hz, and assumed instructions a cycle: a quarter of the two that the in-order A53
# can start, and a third of the A72's three.
BOARDS = {"lean": ("Zero 2 W", "cortex-a53", 1e9, 0.5), "default": ("Pi 4", "cortex-a72", 1.5e9, 1)}
PYTHON = "3.11"
SECONDS = 16
# Debian ships no plug-in with qemu. This one keeps its count in a file, which the guest reads.
COUNTER = """
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
int qemu_plugin_version = VERSION;
size_t qemu_plugin_tb_n_insns(void *);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t, void *);
void qemu_plugin_register_vcpu_tb_exec_cb(void *, void *, int, size_t);
static uint64_t *count;
static void run(unsigned cpu, size_t length) { *count += length; }
static void translate(uint64_t id, void *block) {
    qemu_plugin_register_vcpu_tb_exec_cb(block, run, 0, qemu_plugin_tb_n_insns(block));
}
int qemu_plugin_install(uint64_t id, void *info, int argc, char **argv) {
    count = mmap(0, 8, PROT_READ | PROT_WRITE, MAP_SHARED, open(COUNT, O_RDWR), 0);
    qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
    return 0;
}
"""
GUEST = """
import json, os, sys, numpy, stage_costs
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # one thread, for one count
model, folder = sys.argv[1:]
count = numpy.memmap(folder + "/count", "u8", "r").data
runner = stage_costs.TimedReplay(model, lambda: count[0])
print(json.dumps(runner.follow(numpy.load(folder + "/audio.npy"))))
"""


def build_counter(folder):
    (folder / "count").write_bytes(bytes(8))
    major = int(re.search(r"\d+(?=\.)", subprocess.getoutput("qemu-aarch64 --version"))[0])
    names = [f"-DVERSION={1 if major < 9 else 2}", f'-DCOUNT="{folder}/count"']
    compiler = ["cc", "-O2", "-shared", "-fPIC", *names, "-xc", "-", "-o", folder / "counter.so"]
    subprocess.run(compiler, input=COUNTER, text=True, check=True)
    return ["-plugin", folder / "counter.so"]


def show(model, p99):
    """Returns whether the board keeps every budget."""
    board, _, hertz, rate = BOARDS[model]
    print(f"\n{f'{model} on a {board}, p99':<36}", *(f"{stage:>10}" for stage in p99))
    rows = {
        "millions of instructions": lambda stage: p99[stage] / 1e6,
        f"ms, at {rate:g} a cycle": lambda stage: 1000 * p99[stage] / hertz / rate,
        "budget": lambda stage: 1000 * BUDGETS[stage],
        "a cycle, that the budget needs": lambda stage: p99[stage] / hertz / BUDGETS[stage],
    }
    for title, value in rows.items():
        print(f"{title:<36}", *(f"{value(stage):10.2f}" for stage in p99))
    missed = [stage for stage in p99 if p99[stage] / hertz / rate > BUDGETS[stage]]
    print("MISSES " + ", ".join(missed) if missed else "meets every budget", flush=True)
    return not missed


def main():
    kept = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        arm.install(PYTHON, folder / "site")
        np.save(folder / "audio.npy", paced.talk(SECONDS))
        path, counter = f"{folder}/site:{Path(__file__).parent}", build_counter(folder)
        for model, (_, core, *_) in BOARDS.items():
            guest = [*arm.python(PYTHON, path, core, counter), "-c", GUEST, model, folder]
            kept.append(show(model, json.loads(subprocess.check_output(guest))))
    return int(not all(kept))


if __name__ == "__main__":
    sys.exit(main())
