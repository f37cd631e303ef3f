import os
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

ROOT = Path(__file__).resolve().parents[2]


def test_the_wheel_holds_every_file_and_runs_elsewhere(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    wheel = ZipFile(next(tmp_path.glob("*.whl")))
    source = [path for path in (ROOT / "src").rglob("*.*") if path.is_file() and path.suffix != ".pyc"]
    assert {path.relative_to(ROOT / "src").as_posix() for path in source} <= set(wheel.namelist())
    assert sum(entry.file_size for entry in wheel.infolist() if "/data/" in entry.filename) < 5e6

    wheel.extractall(tmp_path / "site")
    program = "import holotype.cli; print(holotype.__file__); holotype.cli.main()"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    command = [sys.executable, "-c", program, "demo"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, check=True, capture_output=True, text=True)
    assert done.stdout.startswith(str(tmp_path / "site"))
    assert (tmp_path / "holotype-demo" / "report.html").is_file()
