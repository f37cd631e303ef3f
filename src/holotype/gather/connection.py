"""Requests to iNaturalist, at the pace that it asks for, and tried again when they fail."""

import json
import logging
import time
from collections.abc import Mapping
from typing import Any, Protocol

import httpx2

from holotype import __version__
from holotype.errors import HolotypeError, InputError

API_URL = "https://api.inaturalist.org/v1"

_PHOTO_SITES = ("https://inaturalist-open-data.s3.amazonaws.com", "https://static.inaturalist.org")
_SECONDS_A_QUERY = 1.0  # It asks for at most 60 requests a minute,
_SECONDS_A_PHOTO = 0.25
_BYTES_A_SECOND = 1.25e6  # and for under 5 GB of photos an hour.
_RETRY_WAITS = (2, 4, 8, 16)
_WAIT_IF_THROTTLED = 60
_LONGEST_WAIT = 600
_LARGEST_REPLY = 100 * 10**6
_GO_ON = "What was gathered is kept. Run the same command again later to go on."

log = logging.getLogger(__name__)


class Clock(Protocol):
    def monotonic(self) -> float: ...
    def sleep(self, seconds: float, /) -> None: ...


class RefusedError(HolotypeError):
    """The service turned one request down, and would do so again."""


class Connection:
    def __init__(self, api_url: str = API_URL, clock: Clock = time) -> None:
        self._api_url = api_url.rstrip("/")
        self._site = _site_of(api_url)
        if not self._site.startswith(("https://", "http://")):
            raise InputError(f"{api_url} is not a web address such as {API_URL}.")
        self._clock = clock
        self._next_query = self._next_photo = 0.0
        self._client = httpx2.Client(headers={"User-Agent": f"holotype/{__version__}"}, timeout=60)

    def close(self) -> None:
        self._client.close()

    def results(self, route: str, query: Mapping[str, str | int]) -> list[Any]:
        """One page of an API route's results."""
        self._wait_until(self._next_query)
        try:
            return list(json.loads(self._get(f"{self._api_url}/{route}", query))["results"])
        except (ValueError, KeyError, TypeError) as error:
            raise HolotypeError(
                f"{self._site} did not answer as iNaturalist does. Does this network need a sign-in? {_GO_ON}"
            ) from error
        finally:
            self._next_query = self._clock.monotonic() + _SECONDS_A_QUERY

    def photo(self, url: str) -> bytes:
        if _site_of(url) not in (*_PHOTO_SITES, self._site):
            raise RefusedError(f"{url} is not on one of iNaturalist's sites.")
        self._wait_until(self._next_photo)
        data = b""
        try:
            data = self._get(url)
            return data
        finally:
            self._next_photo = self._clock.monotonic() + max(_SECONDS_A_PHOTO, len(data) / _BYTES_A_SECOND)

    def _wait_until(self, moment: float) -> None:
        self._clock.sleep(max(moment - self._clock.monotonic(), 0))

    def _get(self, url: str, query: Mapping[str, str | int] | None = None) -> bytes:
        waits = list(_RETRY_WAITS)
        while True:
            try:
                with self._client.stream("GET", url, params=query) as reply:
                    if reply.is_success:
                        return _read(reply)
                    problem, asked_to_wait = f"{reply.status_code} {reply.reason_phrase}", _wait_asked(reply)
                    if not reply.is_server_error and reply.status_code != httpx2.codes.TOO_MANY_REQUESTS:
                        raise RefusedError(f"{url} answered {problem}.")
            except httpx2.RequestError as error:
                problem, asked_to_wait = str(error) or type(error).__name__, 0

            if not waits or asked_to_wait > _LONGEST_WAIT:
                raise HolotypeError(f"No usable answer from {_site_of(url)}: {problem}. {_GO_ON}")
            wait = max(waits.pop(0), asked_to_wait)
            log.warning("%s: %s. Trying again in %d s.", _site_of(url), problem, wait)
            self._clock.sleep(wait)


def _site_of(url: str) -> str:
    try:
        parsed = httpx2.URL(url)
    except httpx2.InvalidURL:
        return ""
    return f"{parsed.scheme}://{parsed.netloc.decode()}"


def _wait_asked(reply: httpx2.Response) -> int:
    seconds = reply.headers.get("Retry-After", "")
    if seconds.isdecimal():
        return int(seconds)
    return _WAIT_IF_THROTTLED if reply.status_code == httpx2.codes.TOO_MANY_REQUESTS else 0


def _read(reply: httpx2.Response) -> bytes:
    data = bytearray()
    for block in reply.iter_bytes():
        data += block
        if len(data) > _LARGEST_REPLY:
            raise RefusedError(f"{reply.url} is over the limit of {_LARGEST_REPLY // 10**6} MB.")
    return bytes(data)
