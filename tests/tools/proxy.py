"""Usage: proxy.py PORT. A proxy that leads every request to that port on loopback."""

import select
import socket
import sys

import serving


class Proxy(serving.Handler):
    def relay(self, first_bytes=b""):
        self.note(self.command, self.path)
        with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as server:
            server.sendall(first_bytes)
            other = {server: self.connection, self.connection: server}
            while True:
                source = select.select(list(other), [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                other[source].sendall(data)

    def do_CONNECT(self):
        self.answer(200)
        self.relay()

    def do_GET(self):
        headers = "".join(f"{name}: {value}\r\n" for name, value in self.headers.items())
        self.relay(f"{self.requestline}\r\n{headers}Connection: close\r\n\r\n".encode())


serving.serve(Proxy)
