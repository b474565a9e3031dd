"""The real aarch64 wheels under qemu, as on a Raspberry Pi."""

import os
import subprocess
import sys

from support.container import CHECKOUT, built_root

PLATFORMS = [f"--platform=manylinux_2_{minor}_aarch64" for minor in range(17, 37)]
PARTS = {"cortex-a53": 0xD03, "cortex-a72": 0xD08}  # of a Zero 2 W or a Pi 3, and of a Pi 4
CORE = """processor\t: {}
Features\t: fp asimd evtstrm crc32 cpuid
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: {:#x}
CPU revision\t: 3

"""


def install(version, site):
    """This checkout, for that version of Python."""
    wanted = [*PLATFORMS, "--platform=manylinux2014_aarch64", f"--python-version={version}"]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--only-binary=:all:"]
    subprocess.check_call([*pip, *wanted, f"--target={site}", f"{CHECKOUT}[echo]"])


def python(version, site, core="cortex-a72", options=()):
    """The command line that runs it. `options` are qemu's."""
    root = built_root(f"arm-{version}")
    # ONNX Runtime picks its kernels by this file, which qemu looks for under the root first.
    (root / "proc").mkdir(exist_ok=True)
    cores = (CORE.format(number, PARTS[core]) for number in range(os.cpu_count()))
    (root / "proc/cpuinfo").write_text("".join(cores))
    qemu = ["qemu-aarch64", "-cpu", core, "-L", root, "-E", f"PYTHONPATH={site}", *options]
    return [*qemu, root / f"usr/bin/python{version}", "-P"]
