"""Usage: network_peer.py NAME [ADDRESS...]. What guests connect to; by default on all addresses.

Ports 80 and 81 answer /name with NAME, /client with the client's address, /zeros/N with N bytes,
a proxy's request with its URL, and a PUT with its length. Port 7 echoes, over TCP and UDP. Port 9
adds a line with the number of bytes that it got to the file "received".
"""

import http.server
import socket
import socketserver
import sys
import threading
import time

NAME, *ADDRESSES = sys.argv[1:]


class Web(http.server.BaseHTTPRequestHandler):
    def answer(self, body):
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        if self.path.startswith("/zeros/"):
            self.answer(bytes(int(self.path.split("/")[2])))
        else:
            answers = {"/name": NAME, "/client": self.client_address[0]}
            self.answer(answers.get(self.path, f"proxied {self.path}").encode())

    def do_PUT(self):
        self.answer(b"%d" % len(self.rfile.read(int(self.headers["Content-Length"]))))

    def log_message(self, *_):
        pass


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        while data := self.request.recv(65536):
            self.request.sendall(data)


class DatagramEcho(socketserver.BaseRequestHandler):
    def handle(self):
        data, udp = self.request
        udp.sendto(data, self.client_address)


class SlowSink(socketserver.BaseRequestHandler):
    def handle(self):
        total = 0
        while data := self.request.recv(32768):
            total += len(data)
            time.sleep(0.01)
        with open("received", "a") as file:
            print(total, file=file)


def serve(base, address, port, handler):
    class Server(base):
        address_family = socket.AF_INET6 if ":" in address else socket.AF_INET
        allow_reuse_address = daemon_threads = True

        def server_bind(self):
            if ":" in address:
                self.socket.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, True)
            super().server_bind()

    threading.Thread(target=Server((address, port), handler).serve_forever, args=[None]).start()


for address in ADDRESSES or ["0.0.0.0", "::"]:
    for port, handler in ((80, Web), (81, Web), (7, Echo), (9, SlowSink)):
        serve(socketserver.ThreadingTCPServer, address, port, handler)
    serve(socketserver.UDPServer, address, 7, DatagramEcho)
print(80, flush=True)
