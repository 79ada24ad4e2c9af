"""Usage: serve_files.py DIRECTORY. Serves it on loopback, and prints the port.

Each path that is asked for is added to the file "requests". /stall/NAME sends half and then hangs.
"""

import http.server
import sys
import threading
from pathlib import Path


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        with open("requests", "a") as log:
            print(self.path, file=log)
        path = Path(sys.argv[1], Path(self.path).name)
        if self.path.startswith("/moved/"):
            self.send_response(302)
            self.send_header("Location", "/" + path.name)
            self.end_headers()
        elif path.is_file():
            self.send_file(path.read_bytes())
        else:
            self.send_error(404)

    def send_file(self, data):
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        if self.path.startswith("/stall/"):
            self.wfile.write(data[: len(data) // 2])
            threading.Event().wait()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
