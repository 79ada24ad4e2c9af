"""Usage: token_server.py CERTIFICATE KEY. Signs tokens for docker-registry, over TLS.

Anyone may pull public/*. The rest needs user:secret, or the refresh token "refresh".
"""

import base64
import json
import ssl
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import parse_qs, urlparse

import serving

CERTIFICATE, KEY = sys.argv[1:]
LOGIN = "Basic " + base64.b64encode(b"user:secret").decode()


def encode(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=")


def sign(claims):
    chain = ["".join(Path(CERTIFICATE).read_text().splitlines()[1:-1])]
    parts = [{"typ": "JWT", "alg": "RS256", "x5c": chain}, claims]
    text = b".".join(encode(json.dumps(part).encode()) for part in parts)
    signature = subprocess.check_output(["openssl", "dgst", "-sha256", "-sign", KEY], input=text)
    return (text + b"." + encode(signature)).decode()


class Tokens(serving.Handler):
    def grant(self, query, is_known, member):
        scopes = " ".join(query.get("scope", [])).split()
        access = [
            {"type": kind, "name": name, "actions": actions.split(",")}
            for kind, name, actions in (scope.split(":") for scope in scopes)
            if is_known or name.startswith("public/")
        ]
        now = int(time.time())
        claims = {"iss": "test", "aud": query["service"][0], "nbf": now, "exp": now + 300}
        self.answer(200, json.dumps({member: sign({**claims, "access": access})}).encode())

    def do_GET(self):
        login = self.headers["Authorization"]
        self.note("token", login)
        if login in (None, LOGIN):
            self.grant(parse_qs(urlparse(self.path).query), login == LOGIN, "token")
        else:
            self.answer(401)

    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        is_known = form["grant_type"] == ["refresh_token"] and form["refresh_token"] == ["refresh"]
        self.grant(form, is_known, "access_token")


tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain(CERTIFICATE, KEY)
serving.serve(Tokens, tls)
