"""A file server on loopback, with the faults of real ones."""

import hashlib
import io
import tarfile
import threading
import zipfile
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def tar(members, compression=""):
    """A member is its content, or a `TarInfo` that stands as it is."""
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, content in members.items():
            if isinstance(content, tarfile.TarInfo):
                content.name = name
                archive.addfile(content)
            else:
                (member := tarfile.TarInfo(name)).size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.files, self.requests, self.sent = {}, [], 0
        self.faults = deque()
        """Of the next requests: `status`, `cut` after so many bytes, another `body`, `headers`."""
        self.ranges = self.if_range = self.lengths = True
        self.validator, self.login = "ETag", None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def offer(self, name, content):
        """The keys of a corpus that has this file."""
        self.files[f"/{name}"] = content
        return {"url": f"http://{self.host}/{name}", "sha256": sha256(content)}

    def stop(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append({"path": self.path, **self.headers})
        fault = server.faults.popleft() if server.faults else {}
        body = fault.get("body", server.files.get(self.path))
        if server.login and self.headers["Authorization"] != server.login:
            return self.answer(401)
        if "status" in fault or body is None:
            return self.answer(fault.get("status", 404), fault.get("headers", {}))
        version = {"ETag": f'"{sha256(body)}"', "Last-Modified": f"day {sha256(body)[:4]}"}.get(
            server.validator
        )
        headers, status = ({server.validator: version} if version else {}) | fault.get("headers", {}), 200
        is_current = not server.if_range or self.headers.get("If-Range", version) == version
        if server.ranges and self.headers["Range"] and is_current:
            start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
            if start >= len(body):
                return self.answer(416, {"Content-Range": f"bytes */{len(body)}"})
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
            status, body = 206, body[start:]
        return self.answer(status, headers, body, fault.get("cut"))

    def answer(self, status, headers=(), body=b"", cut=None):
        self.send_response(status)
        for name, value in (
            dict(headers) | ({"Content-Length": len(body)} if self.server.lengths else {})
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.server.sent += len(body[:cut])
        with suppress(ConnectionError):
            self.wfile.write(body[:cut])

    def log_message(self, *_):
        pass
