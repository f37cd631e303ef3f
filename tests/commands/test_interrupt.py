import subprocess
import sys

import pytest

PROGRAM = """
import signal, sys

class Interrupter:
    def find_spec(self, name, *_):
        if name == "{module}":
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                raise {error} from None

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Interrupter())
from holotype.cli import main
main()
"""


@pytest.mark.parametrize(("module", "error"), [("typer", "KeyboardInterrupt"), ("numpy", "ImportError")])
def test_ctrl_c_during_an_import_ends_quietly_whatever_it_turns_into(module, error):
    command = [sys.executable, "-c", PROGRAM.format(module=module, error=error), "check", "references"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")
