"""A conda channel of tiny packages on loopback, which misbehaves on request."""

import hashlib
import http.server
import io
import json
import os
import ssl
import tarfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PLACEHOLDER = "/opt/anaconda1anaconda2anaconda3"
PACKAGES = {
    "large": {"lib/large.bin": os.urandom(400_000), "bin/where": PLACEHOLDER.encode()},
    "small": {"share/small.txt": b"small"},
}


class Channel(http.server.ThreadingHTTPServer):
    def __init__(self, packages: dict[str, dict[str, bytes]]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.faults: dict[str, list[str]] = {}
        """For a word in a path, what goes wrong with its next requests: `busy`, `cut`, `stall` or `slow`."""
        self.served: list[str] = []
        self.closing = threading.Event()
        self.files, records = {"/noarch/repodata.json": b'{"packages": {}}'}, {}
        for name, content in packages.items():
            index = {"name": name, "version": "1.0", "build": "0", "build_number": 0, "subdir": "linux-64"}
            data, file = _packed(index, content), f"{name}-1.0-0.tar.bz2"
            self.files[f"/linux-64/{file}"] = data
            records[file] = index | {"size": len(data), "sha256": hashlib.sha256(data).hexdigest()}
        self.files["/linux-64/repodata.json"] = json.dumps({"packages": records}).encode()

    def handle_error(self, *_arguments) -> None:
        pass


class _Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *_arguments) -> None:
        pass

    def do_HEAD(self) -> None:
        self.send_response(200 if self.path in self.server.files else 404)
        self.end_headers()

    def do_GET(self) -> None:
        if not (data := self.server.files.get(self.path)):
            return self.send_error(404)
        due = [faults for word, faults in self.server.faults.items() if word in self.path and faults]
        fault = due[0].pop(0) if due else None
        if fault == "busy":
            return self.send_error(503)
        self.server.served.append(self.path)
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        step = len(data) // 10 + 1
        with suppress(OSError):
            for start in range(0, len(data) // 2 if fault in ("cut", "stall") else len(data), step):
                self.wfile.write(data[start : start + step])
                self.server.closing.wait(0.4 if fault == "slow" else 0)
        self.server.closing.wait(60 if fault == "stall" else 0)
        return None


@contextmanager
def serving(
    certificate: Path | None = None, packages: dict[str, dict[str, bytes]] = PACKAGES
) -> Iterator[Channel]:
    with Channel(packages) as channel:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            channel.socket = context.wrap_socket(channel.socket, server_side=True)
        channel.url = f"{'https' if certificate else 'http'}://127.0.0.1:{channel.server_port}"
        threading.Thread(target=channel.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield channel
        finally:
            channel.closing.set()
            channel.shutdown()


def _packed(index: dict[str, object], content: dict[str, bytes]) -> bytes:
    paths = [
        {"_path": path, "path_type": "hardlink", "size_in_bytes": len(data)}
        | ({"prefix_placeholder": PLACEHOLDER, "file_mode": "text"} if PLACEHOLDER.encode() in data else {})
        for path, data in content.items()
    ]
    info = {"info/index.json": index, "info/paths.json": {"paths_version": 1, "paths": paths}}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:bz2", compresslevel=1) as archive:
        for path, data in (
            {path: json.dumps(value).encode() for path, value in info.items()} | content
        ).items():
            entry = tarfile.TarInfo(path)
            entry.size, entry.mode = len(data), 0o755 if path.startswith("bin/") else 0o644
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()
