"""A stand-in for iNaturalist on loopback, at which every name is a species with ten observers."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit


def results(route: str, query: dict[str, str], site: str) -> list[dict]:
    if route == "/taxa":
        return [{"id": 1 + int(query["q"].split()[-1]), "name": query["q"], "rank": "species"}]
    photo = {"url": f"{site}/square.jpg", "license_code": "cc0", "attribution": "no rights reserved"}
    numbers = [100 * int(query["taxon_id"]) + observer for observer in range(10)]
    return [{"id": each, "user": {"login": str(each)}, "photos": [photo | {"id": each}]} for each in numbers]


@contextmanager
def stand_in(jpeg: bytes) -> Iterator[str]:
    """Serve, and yield the API's address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            address, body = urlsplit(self.path), jpeg
            if address.query:
                found = results(address.path, dict(parse_qsl(address.query)), site)
                body = json.dumps({"results": found}).encode()
            self.send_response_only(200)
            self.end_headers()
            self.wfile.write(body)

    os.environ["no_proxy"] = "127.0.0.1"
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        site = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield site
        server.shutdown()
