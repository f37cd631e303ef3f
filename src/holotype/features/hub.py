"""Settings and error reporting for every download from Hugging Face."""

from collections.abc import Iterator
from contextlib import contextmanager

from holotype.errors import HolotypeError

_MAX_TIMEOUT_SECONDS = 86_400
"""The HTTP client passes timeouts to `select`, which raises OverflowError from 2**31 ms (25 days)."""


class DownloadError(HolotypeError):
    """A download failed. The message is the underlying error, for the caller to add context to."""


def configure_hub_client() -> None:
    """Turn off huggingface_hub's telemetry and cap its timeouts, for the whole process.

    It reads its environment variables once, on import, and they override the arguments of a call.
    """
    from huggingface_hub import constants

    constants.HF_HUB_DISABLE_TELEMETRY = True
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _MAX_TIMEOUT_SECONDS)
    constants.HF_HUB_DOWNLOAD_TIMEOUT = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, _MAX_TIMEOUT_SECONDS)


@contextmanager
def use_hub_client() -> Iterator[None]:
    """Configure huggingface_hub, and turn any exception in the block into a `DownloadError`."""
    try:
        configure_hub_client()
        yield
    except Exception as error:  # The hub's errors and those of its HTTP client share no base class.
        raise DownloadError(_describe_error(error)) from error


def _describe_error(error: BaseException) -> str:
    from httpx2 import TransportError
    from huggingface_hub.errors import LocalEntryNotFoundError

    # This wrapper blames the connection whatever happened, even for a 403 or a 500.
    if isinstance(error, LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    description = f"{type(error).__name__}: {str(error).strip()}"
    if isinstance(error, TransportError):
        return f"{description}\nCheck the internet connection and any proxy."
    return description
