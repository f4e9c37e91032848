import socket
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from data.files import download, supplied
from data.order import Order


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """No test here may reach a real address, nor wait between attempts."""
    resolve = socket.getaddrinfo

    def guarded(host, *arguments, **options):
        if host != "127.0.0.1":
            pytest.fail(f"tried to reach {host}")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(download, "PAUSES", (0, 0, 0))


@pytest.fixture
def order(tmp_path, monkeypatch):
    """Makes orders with empty folders. Their downloads are shared, and DTP_DATA is unset."""
    monkeypatch.delenv("DTP_DATA", raising=False)
    monkeypatch.setattr(supplied, "SYSTEM", tmp_path / "system")

    def make(name, **options):
        folder = tmp_path / f"prepared-{len(list(tmp_path.glob('prepared-*')))}"
        downloads = tmp_path / "downloads" / name
        folder.mkdir()
        downloads.mkdir(parents=True, exist_ok=True)
        return Order(name, folder, downloads, **options)

    return make


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path[1:]
        answers = self.server.answers.get(name, [404])
        answer = answers[min(self.server.asked[name], len(answers) - 1)]
        self.server.asked[name] += 1
        if callable(answer):
            answer(self)
        elif isinstance(answer, int):
            self.send_error(answer)
        else:
            self.send(answer, len(answer))

    def send(self, content, promised, span=None):
        self.send_response(206 if span else 200)
        if span:
            self.send_header("Content-Range", span)
        self.send_header("Content-Length", str(promised))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answers, self.asked = {}, Counter()

    def offer(self, name, *answers):
        """Answer with these in turn, the last for ever: bytes, a status, or a function."""
        self.answers[name] = answers
        return f"http://127.0.0.1:{self.server_port}/{name}"


@pytest.fixture
def server():
    with Server() as running:
        thread = threading.Thread(target=running.serve_forever, args=(0.01,))
        thread.start()
        yield running
        running.shutdown()
        thread.join()


@pytest.fixture
def dead_address():
    """A port that is ours, and refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
