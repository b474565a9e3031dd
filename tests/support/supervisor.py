"""A stand-in for Home Assistant's Supervisor, as far as an add-on's discovery goes."""

import json
import queue
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

TOKEN = "the add-on's own"


@contextmanager
def supervisor(refusals=0):
    """Gives its URL, and a queue of the announcements that it has taken."""
    taken, statuses = queue.Queue(), [503] * refusals

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            known = (self.path, self.headers["Authorization"]) == ("/discovery", f"Bearer {TOKEN}")
            status = statuses.pop() if statuses else 200 if known else 401
            self.send_response(status)
            self.end_headers()
            if status == 200:
                taken.put(message)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", taken
        finally:
            server.shutdown()
