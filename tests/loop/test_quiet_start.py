import subprocess

from support.service import TURNKEEPER


def test_a_laptop_command_prints_no_warning_of_a_librarys():
    done = subprocess.run([*TURNKEEPER, "explain", "--top", "1"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
