"""Downloads from a mock of Hugging Face on loopback, each in a new process with an empty cache."""

import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

REVISION = "a" * 40
WEIGHTS = b"weights" * 100
FETCH_WEIGHTS = f"""
import sys, time
import huggingface_hub.constants  # As a user's program may, before it imports Holotype.
from holotype import HolotypeError
from holotype.features.weights import fetch

time.sleep = lambda seconds: None  # Skips the backoff between retries.
try:
    print(fetch("timm/model", "{REVISION}").read_text(), end="")
except HolotypeError as error:
    sys.exit(f"Error: {{error}}")
"""


class HubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.request_headers.append(self.headers)
        self.send_response(self.server.status)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", '"etag"')
        self.send_header("Content-Length", str(len(WEIGHTS)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.body)


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.status, server.body, server.request_headers = 200, WEIGHTS, []
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def environment(hub, tmp_path):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    return inherited | {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HOME": str(tmp_path / "hub"),
        "HOLOTYPE_MODELS": str(tmp_path / "models"),
        "no_proxy": "127.0.0.1",
    }


def fetch_weights(environment):
    command = [sys.executable, "-c", FETCH_WEIGHTS]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def get_error_message(environment):
    process = fetch_weights(environment)
    assert "Traceback" not in process.stderr
    message = process.stderr.partition("Error: Could not download the weights of timm/model.")[2]
    assert f"resolve/{REVISION}/model.safetensors" in message
    return message


@pytest.mark.parametrize("variable", ["HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"])
def test_download_succeeds_with_a_timeout_that_overflows_select(environment, variable):
    process = fetch_weights(environment | {variable: "1500000000"})
    assert process.stdout == WEIGHTS.decode(), process.stderr


def test_requests_carry_no_token_and_no_telemetry(hub, environment):
    assert fetch_weights(environment | {"HF_TOKEN": "hf_secret"}).stdout == WEIGHTS.decode()
    assert [headers["Authorization"] for headers in hub.request_headers] == [None, None]
    assert not any("torch" in headers["User-Agent"] for headers in hub.request_headers)


@pytest.mark.parametrize("status", [403, 404, 500])
def test_http_error_is_reported_with_its_status(hub, environment, status):
    hub.status = status
    message = get_error_message(environment)
    assert f"{status} " in message
    assert "connection" not in message


def test_refused_connection_is_reported_with_advice(hub, environment):
    hub.shutdown()
    hub.server_close()
    message = get_error_message(environment)
    assert "refused" in message
    assert "Check the internet connection" in message


def test_truncated_download_is_reported_and_not_cached(hub, environment):
    hub.body = WEIGHTS[:100]
    assert "received 100 bytes, expected 700" in get_error_message(environment)
    hub.body = WEIGHTS
    assert fetch_weights(environment).stdout == WEIGHTS.decode()


def test_unwritable_cache_is_reported_with_its_path(environment, tmp_path):
    (tmp_path / "hub").touch()
    message = get_error_message(environment)
    assert str(tmp_path / "hub") in message
    assert "connection" not in message


def test_offline_mode_is_reported_with_its_variable(environment):
    assert "HF_HUB_OFFLINE" in get_error_message(environment | {"HF_HUB_OFFLINE": "1"})


def test_backbone_download_reports_the_http_status(holotype, drawn, hub, environment, tmp_path):
    hub.status = 403
    arguments = "learn", drawn.references, "-o", tmp_path / "a.holotype", "--backbone", "owner/model"
    assert "403 Forbidden" in holotype(*arguments, env=environment, code=2).stderr
