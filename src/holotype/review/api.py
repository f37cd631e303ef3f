"""The requests that the page makes. Each is a method that takes the request's JSON and answers in JSON."""

import secrets

from holotype.errors import InputError
from holotype.photos.box import Box
from holotype.results.decision import Verdict
from holotype.review import views
from holotype.review.background import Background
from holotype.review.entry import Entry, Kind
from holotype.review.gallery import Gallery
from holotype.review.queue import Filter
from holotype.review.review import Review
from holotype.review.sheet import Change, ConflictError
from holotype.review.views import Json

MOST_CARDS = 100
CALLS = ("summary", "queue", "unknowns", "card", "look", "decide", "add", "undo")


class Api:
    def __init__(self, review: Review, background: Background) -> None:
        self.review = review
        self.background = background
        self._gallery = Gallery()
        self._done: dict[str, list[Change]] = {}

    @property
    def gallery(self) -> Gallery:
        teacher = self.review.scores.teacher
        self._gallery.show(teacher.identifier if teacher else None)
        return self._gallery

    def summary(self, _: Json) -> Json:
        notices = list(self.background.trouble.values())
        if self.review.sheet.problem and "save" not in self.background.trouble:
            notices.append(self.review.sheet.problem)
        return views.summary(self.review, notices)

    def queue(self, asked: Json) -> Json:
        kind = Kind(asked["kind"]) if asked.get("kind") else None
        wanted = Filter(kind, asked.get("species"), asked.get("path", ""))
        entries = self.review.queue(wanted, set(asked.get("skipped", ())))
        if asked.get("surestFirst"):
            entries.sort(key=lambda entry: entry.doubt)
        return self._page(entries, asked)

    def unknowns(self, asked: Json) -> Json:
        groups = self.review.unknown_groups(asked.get("path", ""), set(asked.get("skipped", ())))
        return {**self._page(groups[0] if groups else [], asked), "groups": len(groups)}

    def card(self, asked: Json) -> Json:
        return views.cards(self.review, self.gallery, [self.entry(asked["id"])])[0]

    def look(self, asked: Json) -> Json:
        entry, teacher = self.entry(asked["id"]), self.review.scores.teacher
        result = teacher.look(entry.row, _box(asked["box"], entry)) if teacher else entry.row.result
        return {"candidates": views.candidates(self.gallery, result)}

    def decide(self, asked: Json) -> Json:
        self.review.sheet.refresh()
        entries = [self.entry(frame["id"]) for frame in asked["frames"]]
        if [entry.stamp for entry in entries] != [frame["stamp"] for frame in asked["frames"]]:
            raise ConflictError
        box = _box(asked["box"], entries[0]) if asked.get("box") else None
        return self._record(self.review.decide(entries, _answer(asked), box))

    def add(self, asked: Json) -> Json:
        entry = self.entry(asked["id"])
        return self._record(self.review.add(entry, _box(asked["box"], entry), _answer(asked) or ""))

    def undo(self, asked: Json) -> Json:
        if asked["receipt"] not in self._done:
            raise InputError("That was before the review was restarted. Find it under Decided.")
        self.review.undo(self._done[asked["receipt"]])
        del self._done[asked["receipt"]]
        self.background.decided()
        return {}

    def entry(self, identity: str) -> Entry:
        entry = self.review.sheet.get(identity)
        if entry is None:
            raise ConflictError("That photo is no longer in the table.")
        return entry

    def _page(self, entries: list[Entry], asked: Json) -> Json:
        shown = entries[: min(asked.get("limit", 1), MOST_CARDS)]
        return {"total": len(entries), "cards": views.cards(self.review, self.gallery, shown)}

    def _record(self, changes: list[Change]) -> Json:
        receipt = secrets.token_hex(8)
        self._done[receipt] = changes
        self.background.decided()
        return {"receipt": receipt}


def _answer(asked: Json) -> str | Verdict | None:
    if isinstance(asked.get("species"), str):
        return asked["species"]
    return None if asked["verdict"] is None else Verdict(asked["verdict"])


def _box(edges: list[int], entry: Entry) -> Box:
    box = Box(*map(int, edges))
    width, height = entry.row.size or (0, 0)
    if not (0 <= box.left < box.right <= width and 0 <= box.top < box.bottom <= height):
        raise InputError("The box must lie inside the photo.")
    return box
