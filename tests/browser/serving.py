"""The app in a process of its own, started as a user starts it."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx

SECRET = "a long enough secret"


class Server(NamedTuple):
    url: str
    data: Path
    process: subprocess.Popen


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(folder, port=None, **environment):
    port = port or free_port()
    environment |= {
        "GRADIO_SERVER_PORT": str(port),
        "GRADIO_TEMP_DIR": str(folder / "uploads"),
        "PHOMP_DATA": str(folder / "data"),
    }
    app = Path(__file__).parents[2] / "app.py"
    with subprocess.Popen([sys.executable, app], env=os.environ | environment) as process:
        try:
            url = f"http://127.0.0.1:{port}/"
            while not _answers(url):
                assert process.poll() is None, "the app stopped"
                time.sleep(0.1)
            yield Server(url, folder / "data", process)
        finally:
            process.kill()


def _answers(url):
    try:
        return bool(httpx.get(url))
    except httpx.TransportError:
        return False
