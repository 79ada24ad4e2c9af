"""Usage: holding_relay.py PORT. Relays plain HTTP to that port, but for the second PATCH."""

import http.client
import itertools
import sys
import threading

import serving

patches = itertools.count(1)


class Relay(serving.Handler):
    def relay(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        if self.command == "PATCH" and next(patches) == 2:
            self.note("held")
            threading.Event().wait()
        self.note(self.command, self.headers["Content-Range"])
        registry = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
        registry.request(self.command, self.path, body, dict(self.headers))
        answer = registry.getresponse()
        kept = {
            name: answer.headers[name] for name in ("Location", "Range") if name in answer.headers
        }
        self.answer(answer.status, answer.read(), **kept)

    do_GET = do_HEAD = do_POST = do_PATCH = do_PUT = do_DELETE = relay
    protocol_version = "HTTP/1.1"


serving.serve(Relay)
