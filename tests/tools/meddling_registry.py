"""Usage: meddling_registry.py ADDRESS:PORT. Passes GETs on to a registry, with faults of its own.

Each of its tokens expires after a few requests. While the file no-ranges exists, it ignores ranges.
"""

import http.client
import itertools
import json
import os
import sys

import serving

REQUESTS_A_TOKEN = 6
numbers = itertools.count()
uses = {}


class Registry(serving.Handler):
    def do_GET(self):
        if self.path.startswith("/token"):
            token = f"t{next(numbers)}"
            uses[f"Bearer {token}"] = itertools.count()
            self.note("token")
            return self.answer(200, json.dumps({"token": token}).encode())
        used = uses.get(self.headers["Authorization"])
        if used is None or next(used) >= REQUESTS_A_TOKEN:
            realm = f"http://{self.headers['Host']}/token"
            return self.answer(401, WWW_Authenticate=f'Bearer realm="{realm}"')
        self.note(self.path, self.headers["Range"])
        return self.pass_on(["Accept"] if os.path.exists("no-ranges") else ["Accept", "Range"])

    def pass_on(self, names):
        connection = http.client.HTTPConnection(sys.argv[1])
        headers = {name: self.headers[name] for name in names if self.headers[name]}
        connection.request("GET", self.path, headers=headers)
        response = connection.getresponse()
        kept = ["Content-Type", "Content-Range"]
        headers = {name: response.headers[name] for name in kept if response.headers[name]}
        try:
            self.answer(response.status, response.read(), **headers)
        except ConnectionError:
            self.note("cut short")


serving.serve(Registry)
