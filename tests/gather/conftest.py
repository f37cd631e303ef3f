"""A stand-in for iNaturalist on loopback, after version 1 of its published API."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from io import BytesIO
from urllib.parse import parse_qsl, urlsplit

import pytest
from PIL import Image

TAXA = [
    {"id": 11, "name": "Pieris rapae crucivora", "rank": "subspecies"},
    {"id": 12, "name": "Pieris rapae", "rank": "complex"},
    {"id": 1, "name": "Pieris rapae", "rank": "species", "preferred_common_name": "Small White"},
    {"id": 2, "name": "Aglais io", "rank": "species", "synonym": "Inachis io"},
    {"id": 3, "name": "Morus", "rank": "genus", "preferred_common_name": "mulberries"},
    {"id": 4, "name": "Morus", "rank": "genus", "preferred_common_name": "gannets"},
]
PLACES = [
    {"id": 70, "name": "Georgia", "display_name": "Georgia"},
    {"id": 71, "name": "Georgia", "display_name": "Georgia, US"},
    {"id": 72, "name": "Wales", "display_name": "Wales, GB"},
]


class Service:
    """It is also the clock, so that waiting takes no time."""

    def __init__(self, site):
        self.site, self.url = site, f"{site}/v1"
        self.observations = []
        self.requests = []  # (time, path, query, user agent)
        self.faults = {}  # By the start of a path: the replies to give first.
        self.now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds

    def observe(self, taxon, observer, licences=("cc-by",), grade="research", place=72, stage=2):
        """Add an observation, newer than all others, and return its photos."""
        number = len(self.observations) + 1
        photos = [
            {
                "id": 10 * number + index,
                "url": f"{self.site}/photos/{10 * number + index}/square.jpeg",
                "license_code": licence,
                "attribution": f"(c) {observer}, some rights reserved",
            }
            for index, licence in enumerate(licences)
        ]
        facets = {"taxon_id": taxon, "quality_grade": grade, "place_id": place, "term_value_id": stage}
        self.observations.append({"id": number, "user": {"login": observer}, "photos": photos, **facets})
        return photos

    def answer(self, path, query):
        for start, replies in self.faults.items():
            if path.startswith(start) and replies:
                return replies.pop(0)
        if path.startswith("/photos/"):
            side = 1024 if path.endswith("/large.jpeg") else 75
            file = BytesIO()
            Image.new("L", (side, 64), int(path.split("/")[2]) % 256).save(file, "JPEG")
            return 200, {}, file.getvalue()

        page, size = int(query.get("page", 1)), min(int(query.get("per_page", 30)), 200)
        if page * size > 10_000:
            return 403, {}, b'{"error": "Result window is too large", "status": 403}'
        routes = {
            "/v1/taxa": self.taxa,
            "/v1/places/autocomplete": self.places,
            "/v1/observations": self.search,
        }
        found = list(routes[path](query))
        reply = {"total_results": len(found), "page": page, "per_page": size}
        return 200, {}, json.dumps(reply | {"results": found[(page - 1) * size : page * size]}).encode()

    def taxa(self, query):
        for taxon in TAXA:
            names = [taxon.get(field, "") for field in ("name", "preferred_common_name", "synonym")]
            if matched := [name for name in names if name.lower().startswith(query["q"].lower())]:
                yield taxon | {"matched_term": matched[0]}

    def places(self, query):
        return [place for place in PLACES if place["display_name"].lower().startswith(query["q"].lower())]

    def search(self, query):
        assert (query["order_by"], query["order"]) == ("id", "desc")
        assert "term_value_id" not in query or query["term_id"] == "1"
        for observation in reversed(self.observations):
            fits = all(str(observation[key]) == query[key] for key in query.keys() & observation.keys())
            licences = {photo["license_code"] for photo in observation["photos"]}
            older = observation["id"] < float(query.get("id_below", "inf"))
            if fits and older and licences & set(query["photo_license"].split(",")):
                yield observation


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        service, address = self.server.service, urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        service.requests.append((service.now, address.path, query, self.headers["User-Agent"]))
        status, headers, body = service.answer(address.path, query)
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.service = Service(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.service
        server.shutdown()
