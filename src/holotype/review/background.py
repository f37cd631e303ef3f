"""What goes on between key presses: learning, judging again, and writing the table."""

import logging
import threading
import time

from holotype.errors import HolotypeError
from holotype.review.review import Review

log = logging.getLogger(__name__)

_POLL = 0.5  # Seconds between looks at the files, which a spreadsheet or a new run may change.
_FIRST_WAIT = 1.5
_LAST_WAIT = 10
_UNNOTICED = 0.3  # The longest that a person is kept waiting for fresher scores.


class Background:
    def __init__(self, review: Review) -> None:
        self.review = review
        self.trouble: dict[str, str] = {}
        """Why each of its jobs last failed. They are tried again, and decisions are safe meanwhile."""
        self._wake = threading.Event()
        self._progress = threading.Condition()
        self._stopping = False
        self._quick = True
        self._decided_at = 0.0
        self._save_after = 0.0
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        """Start, and give the first ordering a moment, so that the page opens on the best photo."""
        self._decided_at = time.monotonic()
        self._thread.start()
        self._wait_until_fresh(_FIRST_WAIT)

    def stop(self) -> None:
        """Learn the last decision, unless photos are still being read, and write the table."""
        if not self.review.scores.is_reading and "score" not in self.trouble:
            self._wait_until_fresh(_LAST_WAIT)
        self._stopping = True
        self._wake.set()
        self._thread.join()
        self._save()
        if "save" in self.trouble:
            log.warning("%s", self.trouble["save"])

    def decided(self) -> None:
        """Start on a decision's lesson, and wait for it if that is usually too quick to notice."""
        self._decided_at = time.monotonic()
        self._wake.set()
        if self._quick:
            self._wait_until_fresh(_UNNOTICED)

    def _wait_until_fresh(self, seconds: float) -> None:
        with self._progress:
            self._progress.wait_for(lambda: self.review.scores.is_fresh, seconds)

    def _run(self) -> None:
        while not self._stopping:
            self._wake.clear()
            busy = self._score()
            # A long table is written between sweeps only now and then, so that scoring gets most of the time.
            if self.review.sheet.unsaved and time.monotonic() > self._save_after:
                self._save()
            if not busy:
                self._wake.wait(_POLL)

    def _score(self) -> bool:
        was_fresh = self.review.scores.is_fresh
        try:
            self.review.sheet.refresh()
            busy = self.review.scores.step()
        except (HolotypeError, OSError) as error:
            self.trouble["score"] = f"Decisions are not teaching: {error}"
            self._quick = False
            return False
        self.trouble.pop("score", None)
        if self.review.scores.is_fresh and not was_fresh:
            self._quick = time.monotonic() - self._decided_at < _UNNOTICED
        with self._progress:
            self._progress.notify_all()
        return busy

    def _save(self) -> None:
        started = time.monotonic()
        try:
            self.review.save()
            self.trouble.pop("save", None)
        except (HolotypeError, OSError) as error:
            self.trouble["save"] = f"Your decisions are kept, but the table does not show them yet. {error}"
        now = time.monotonic()
        self._save_after = now + 5 * (now - started)
