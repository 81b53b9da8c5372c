"""What the shims cost a call to a service."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .measure import Result, Sample, in_turns
from .world import World

MEGABYTE = bytes(1_000_000)


class Zeros(BaseHTTPRequestHandler):
    """Answers /N with N megabytes."""

    def do_GET(self) -> None:
        megabytes = int(self.path[1:])
        self.send_response(200)
        self.send_header("Content-Length", str(megabytes * len(MEGABYTE)))
        self.end_headers()
        for _ in range(megabytes):
            self.wfile.write(MEGABYTE)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def _service() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), Zeros) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def shim(world: World) -> Result:
    calls = world.scaled(100)
    world.new_store()
    with _service() as url, world.terminal(world.recorder(), world.shop()) as terminal:

        def each(curl: str) -> Sample:
            return Sample(terminal.run(f"for n in $(seq {calls}); do {curl} -s {url}/0; done | cat") / calls)

        contenders = {"through the shim": lambda: each("curl"), "directly": lambda: each('"$curl"')}
        terminal.run("curl=$(which curl)")
        ours, peer = series = in_turns(contenders, world.runs(9))
    return Result(
        "A call of `curl` while recording", series, peer, "at most 5 ms more", ours.median - peer.median <= 0.005
    )


def download(world: World) -> Result:
    megabytes, peak = world.scaled(1000), world.root / "peak"
    world.new_store()
    with _service() as url, world.terminal(world.recorder(), world.shop()) as terminal:

        def fetch(curl: str) -> Sample:
            seconds = terminal.run(f"/usr/bin/time --format=%M --output={peak} {curl} -s {url}/{megabytes} | wc -c")
            return Sample(seconds, max(int(peak.read_text()), terminal.kibibytes()))

        contenders = {"through the shim": lambda: fetch("curl"), "directly": lambda: fetch('"$curl"')}
        terminal.run("curl=$(which curl)")
        ours, peer = series = in_turns(contenders, world.runs(3))
    return Result(
        f"A download of {megabytes:,} MB while recording", series, peer, "under 50 MB", (ours.megabytes or 0) < 50
    )
