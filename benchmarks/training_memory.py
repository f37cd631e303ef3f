"""Peak memory of `holotype train`, on a collection and on ten times as many photos.

python benchmarks/training_memory.py BUTTERFLIES [METHOD]
"""

import resource
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from holotype.photos.labelled import read_labelled
from holotype.photos.tables import write_table


def peak_megabytes(command):
    subprocess.run(command, check=True, capture_output=True)
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024  # Linux counts kilobytes.


def main(data, method="protonet"):
    photos = read_labelled(Path(data))
    for chosen in photos[::10], photos:
        with TemporaryDirectory() as scratch, ProcessPoolExecutor(1) as fresh:
            table = Path(scratch) / "photos.csv"
            write_table(table, ["path", "species"], [(str(each.path), each.species) for each in chosen])
            arguments = ["train", method, table, "-o", Path(scratch) / "run", "--steps=5"]
            peak = fresh.submit(peak_megabytes, [sys.executable, "-m", "holotype", *arguments]).result()
            print(f"{method}, {len(chosen):,} photos: {peak:,.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
