"""What the tests' servers share. Each listens on loopback, and notes requests in a file."""

import http.server
import threading


class Handler(http.server.BaseHTTPRequestHandler):
    def note(self, *words):
        with open("requests", "a") as log:
            print(*words, file=log)

    def answer(self, status, body=b"", send_only=None, **headers):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body[:send_only])

    def log_message(self, *_):
        pass


def start(handler, tls=None):
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port


def serve(handler, tls=None):
    """Prints the port, and never returns."""
    print(start(handler, tls), flush=True)
    threading.Event().wait()
