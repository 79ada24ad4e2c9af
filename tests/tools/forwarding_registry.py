"""Usage: forwarding_registry.py URL. Wants the login front:secret, and then redirects to URL."""

import base64
import sys

import serving

TARGET = sys.argv[1]
LOGIN = "Basic " + base64.b64encode(b"front:secret").decode()


class Registry(serving.Handler):
    def do_GET(self):
        self.note("front", self.path, self.headers["Authorization"])
        if self.headers["Authorization"] == LOGIN:
            self.answer(307, Location=TARGET + self.path)
        else:
            self.answer(401, WWW_Authenticate='Basic realm="front"')


serving.serve(Registry)
