import subprocess
import sys

COMMAND = """
from cldiff.upscale import process

with process.tuned_start():
    import torchvision
"""


def test_a_command_that_loads_torchvision_ends_in_silence():
    assert subprocess.run([sys.executable, "-c", COMMAND], capture_output=True, text=True, check=True).stderr == ""
