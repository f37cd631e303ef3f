"""The review page in Chromium: from the command to the first photo, and from a key to the next one."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import which
from statistics import median

from playwright.sync_api import Page, sync_playwright
from speed import HOLOTYPE

KEYS = {"accept": "Enter", "skip": "s", "undo": "u", "another view": "g"}
PRESSES = 6
PAUSE = 0.4  # Seconds between keys: a very quick reviewer, who leaves the scoring no time to catch up.


def time_page(table: Path, cache: Path) -> dict[str, str]:
    """Each action's time as text: the median and, in brackets, the slowest."""
    timings = {}
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=which("chromium")).new_page()
        tab.set_default_timeout(120_000)
        with reviewing(table, cache, tab) as seconds:
            timings["first opening"] = f"{seconds:.1f} s"
        with reviewing(table, cache, tab) as seconds:
            timings["later openings"] = f"{seconds:.1f} s"
            for action, key in KEYS.items():
                presses = [press(tab, key) for _ in range(PRESSES)]
                timings[action] = f"{median(presses):.2f} s ({max(presses):.2f})"
    return timings


@contextmanager
def reviewing(table: Path, cache: Path, tab: Page) -> Iterator[float]:
    """Yield the seconds until the first photo is on screen."""
    environment = os.environ | {"HOLOTYPE_CACHE": str(cache)}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    start = time.perf_counter()
    with subprocess.Popen([*HOLOTYPE, "review", table], env=environment, text=True, **streams) as server:
        try:
            tab.goto(server.stdout.readline())
            tab.wait_for_selector("main[aria-busy=false]")
            yield time.perf_counter() - start
        finally:
            server.kill()


def press(tab: Page, key: str) -> float:
    time.sleep(PAUSE)
    start = time.perf_counter()
    tab.keyboard.press(key)
    tab.wait_for_function("() => document.querySelector('main').ariaBusy === 'false'")
    return time.perf_counter() - start
