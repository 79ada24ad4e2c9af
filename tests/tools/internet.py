"""Usage: internet.py. The servers of the tests of egress, on every address.

80 and 8080 have HTTP, and 443 and 8443 HTTPS with server.pem. 7 echoes, 25 speaks first, and 3128
is a proxy that wants user:proxy-password. 1080 is one for SOCKS.
Each request goes to the file `requests`.
"""

import base64
import contextlib
import gzip
import hashlib
import http.server
import pathlib
import select
import socket
import socketserver
import ssl
import threading
import time
import urllib.parse

import serving

WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
MIB = bytes(1 << 20)


class Site(serving.Handler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        path = urllib.parse.urlsplit(self.path).path
        login = self.headers.get("Authorization", "-")
        if login.startswith("Basic "):
            login = base64.b64decode(login[6:]).decode()
        scheme = "https" if isinstance(self.connection, ssl.SSLSocket) else "http"
        self.note(f"{scheme}://{self.headers['Host']}{path}", login)
        name, _, rest = path[1:].partition("/")
        getattr(self, "get_" + name.replace("-", "_"), self.get_file)(rest)

    def do_HEAD(self):
        self.answer(200, b"not sent", send_only=0)

    def do_POST(self):
        if "Content-Length" in self.headers:
            body = self.rfile.read(int(self.headers["Content-Length"]))
        else:
            body = b""
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
        self.answer(200, hashlib.md5(body).hexdigest().encode())

    def stream(self, pieces):
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for piece in pieces:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")

    def get_hello(self, _):
        self.answer(200, f"hello from {self.headers['Host']}\n".encode())

    def get_port(self, _):
        self.answer(200, b"%d\n" % self.client_address[1])

    def get_zeros(self, mib):
        self.send_response(200)
        self.send_header("Content-Length", str(int(mib) * len(MIB)))
        self.end_headers()
        for _ in range(int(mib)):
            self.wfile.write(MIB)

    def get_echo(self, how):
        login = self.headers["Authorization"]
        text = f"<{login}>\n".encode()
        if how == "bytewise":
            self.stream(bytes([byte]) for byte in text)
        elif how == "quoted":
            self.answer(200, urllib.parse.quote(login, safe=" ").encode())
        elif how == "gzip" or "gzip" in self.headers.get("Accept-Encoding", ""):
            self.answer(200, gzip.compress(text), Content_Encoding="gzip")
        else:
            self.answer(200, text, X_Echo=login)

    def get_events(self, _):
        def events():
            yield b"first\n"
            while not pathlib.Path("go").exists():
                time.sleep(0.05)
            yield b"second\n"

        self.stream(events())

    def get_endless(self, mark):
        def ticks():
            while True:
                yield b"tick\n"
                time.sleep(0.1)

        with contextlib.suppress(OSError):
            self.stream(ticks())
        pathlib.Path("ended-" + mark).touch()

    def get_socket(self, _):
        """Sends the login in two fragments, and then echoes one short message."""
        accept = hashlib.sha1(
            (self.headers["Sec-WebSocket-Key"] + WEBSOCKET_GUID).encode()
        ).digest()
        self.send_response(101)
        self.send_header("Upgrade", "websocket")
        self.send_header("Connection", "Upgrade")
        self.send_header("Sec-WebSocket-Accept", base64.b64encode(accept).decode())
        self.end_headers()
        login = self.headers["Authorization"].encode()
        self.wfile.write(
            bytes([0x01, 12]) + login[:12] + bytes([0x80, len(login) - 12]) + login[12:]
        )
        size, key = self.rfile.read(2)[1] & 0x7F, self.rfile.read(4)
        text = bytes(byte ^ key[i % 4] for i, byte in enumerate(self.rfile.read(size)))
        self.wfile.write(bytes([0x81, size]) + text)
        self.rfile.read(1)
        self.close_connection = True

    def get_file(self, _):
        path = pathlib.Path("site" + urllib.parse.urlsplit(self.path).path)
        path = path / "index.html" if path.is_dir() else path
        if "Authorization" not in self.headers:
            self.answer(401, WWW_Authenticate='Basic realm="site"')
        elif path.is_file():
            self.answer(
                200,
                path.read_bytes(),
                Content_Type="text/html" if path.suffix == ".html" else "text/plain",
            )
        else:
            self.answer(404)


class Proxy(serving.Handler):
    """Every name leads to this machine. As most do, it tunnels only to HTTPS's port."""

    def relay(self, port, first_bytes=b""):
        with socket.create_connection(("127.0.0.1", port)) as server:
            server.sendall(first_bytes)
            other = {server: self.connection, self.connection: server}
            while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                other[source].sendall(data)

    def is_let_in(self):
        self.note("proxy", self.command, self.path)
        is_known = (
            self.headers["Proxy-Authorization"]
            == "Basic " + base64.b64encode(b"user:proxy-password").decode()
        )
        if not is_known:
            self.answer(407)
        return is_known

    def do_CONNECT(self):
        if self.is_let_in():
            self.answer(200 if self.path.endswith(":443") else 403)
            self.relay(443)

    def do_GET(self):
        url = urllib.parse.urlsplit(self.path)
        if not self.is_let_in():
            return
        if url.path == "/broken":
            self.answer(503, str(self.headers).encode())
        else:
            request = f"GET {url.path} HTTP/1.1\r\nHost: {url.netloc}\r\nConnection: close\r\n\r\n"
            self.relay(80, request.encode())


class Socks(Proxy):
    """SOCKS 5 with no password, for a name or an IPv4 address."""

    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\5\0")
        self.rfile.read(self.rfile.read(1)[0] if self.rfile.read(4)[3] == 3 else 4)
        port = int.from_bytes(self.rfile.read(2), "big")
        self.note("socks", port)
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        self.relay(port)


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        if self.server.server_address[1] == 25:
            self.request.sendall(b"welcome\n")
        while data := self.request.recv(65536):
            self.request.sendall(data)


class Server(http.server.ThreadingHTTPServer):
    address_family = socket.AF_INET6
    request_queue_size = 128

    def server_bind(self):
        socketserver.TCPServer.server_bind(self)

    def handle_error(self, *_):
        pass


tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("server.pem")
for port, handler in {
    7: Echo,
    25: Echo,
    80: Site,
    443: Site,
    1080: Socks,
    3128: Proxy,
    8080: Site,
    8443: Site,
}.items():
    server = Server(("::", port), handler)
    if port in (443, 8443):
        server.socket = tls.wrap_socket(
            server.socket, server_side=True, do_handshake_on_connect=False
        )
    threading.Thread(target=server.serve_forever, daemon=True).start()
print(443, flush=True)
threading.Event().wait()
