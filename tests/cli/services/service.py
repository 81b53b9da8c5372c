"""A web service on loopback, over HTTP and HTTPS. Prints its two ports, and ends when its input does.

A GET is answered from the files in the current folder. Each request is appended to `requests` there.
"""

import gzip
import ssl
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit


class Handler(BaseHTTPRequestHandler):
    def answer(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with open("requests", "ab") as log:
            log.write(f"{self.command} {self.path} ".encode() + body[:200] + b"\n")
        file = Path(urlsplit(self.path).path.lstrip("/"))
        if Path("down").exists():
            status, reply = 500, b"down\n"
        elif Path("moved").exists():
            status, reply = 301, b"moved\n"
        elif self.command not in ("GET", "HEAD"):
            status, reply = (400, b"bad\n") if b"invalid" in body else (200, b"ok\n")
        else:
            status, reply = (200, file.read_bytes()) if file.is_file() else (404, b"not found\n")
        self.send_response(status)
        if status == 301:
            self.send_header("Location", "/login")
        self.send_header("Set-Cookie", "visit=" + "k9Zq" * 6 + "; Path=/")
        if file.name == "zipped":
            self.send_header("Content-Encoding", "gzip")
            reply = gzip.compress(reply)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, format: str, *args: object) -> None:
        pass


plain, secure = (ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in range(2))
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("server.pem")
secure.socket = context.wrap_socket(secure.socket, server_side=True)
for server in plain, secure:
    threading.Thread(target=server.serve_forever, daemon=True).start()
print(plain.server_port, secure.server_port, flush=True)
sys.stdin.read()
