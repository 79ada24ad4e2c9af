"""A registry that takes uploads as the distribution spec allows. The repository names its fault."""

import itertools
import json
from urllib.parse import parse_qs, urlparse

import oci
import serving

MIB = 1 << 20
blobs, sessions, happened = set(), {}, set()
numbers = itertools.count()
state = {"token": 0}


class Registry(serving.Handler):
    protocol_version = "HTTP/1.1"

    def serve(self):
        url = urlparse(self.path)
        self.query = {name: values[0] for name, values in parse_qs(url.query).items()}
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        login = self.headers["Authorization"]
        if url.path == "/token":
            return self.answer(200, json.dumps({"token": f"t{state['token']}"}).encode())
        if self.server.server_port == STORAGE_PORT:
            self.note("storage", login)
        elif login != f"Bearer t{state['token']}":
            realm = f"http://{self.headers['Host']}/token"
            return self.answer(401, WWW_Authenticate=f'Bearer realm="{realm}"')

        _, _, self.fault, kind, *_, self.name = url.path.split("/")
        self.note(self.command, kind, self.headers["Content-Range"] or len(self.body))
        if kind == "manifests":
            return self.take_manifest()
        if self.command in ("HEAD", "POST"):
            return self.look_up() if self.command == "HEAD" else self.open()
        if self.name not in sessions or self.query.get("state") != "a&b":
            return self.answer(404)
        steps = {"GET": self.tell, "PATCH": self.extend, "PUT": self.close, "DELETE": self.cancel}
        return steps[self.command]()

    do_GET = do_HEAD = do_POST = do_PATCH = do_PUT = do_DELETE = serve

    def is_first(self, fault):
        if self.fault != fault or fault in happened:
            return False
        happened.add(fault)
        return True

    def refuse(self, status, code):
        self.answer(status, json.dumps({"errors": [{"code": code}]}).encode())

    def hang_up(self):
        """An answer that has begun, since libcurl repeats a request that gets none at all."""
        self.wfile.write(b"HTTP/1.1 202 Accepted\r\nContent-Length: 1\r\n\r\n")
        self.close_connection = True

    def look_up(self):
        self.answer(200 if (self.fault, self.name) in blobs else 404)

    def tell(self, status=204, **headers):
        place = {
            "offloading": f"http://127.0.0.1:{STORAGE_PORT}/v2/offloading/blobs/uploads/",
            "relative": "",
        }.get(self.fault, f"/v2/{self.fault}/blobs/uploads/")
        span = f"0-{max(len(sessions[self.name]) - 1, 0)}"
        self.answer(status, Location=f"{place}{self.name}?state=a%26b", Range=span, **headers)

    def open(self):
        if self.fault == "placeless":
            return self.answer(202)
        self.name = str(next(numbers))
        sessions[self.name] = b""
        return self.tell(202, OCI_Chunk_Min_Length=str(17 * MIB if self.fault == "coarse" else 1))

    def extend(self):
        first = int(self.headers["Content-Range"].split("-")[0])
        if self.fault == "chunkless":
            return self.refuse(405, "UNSUPPORTED")
        if self.fault == "broken":
            return self.answer(503)
        if first > 0 and self.is_first("forgetful"):
            sessions[self.name] = sessions[self.name][: MIB // 2]
        if first != len(sessions[self.name]):
            return self.answer(416)
        if self.is_first("cutting"):
            sessions[self.name] += self.body[: MIB // 2]
            return self.hang_up()
        sessions[self.name] += self.body
        state["token"] += self.fault == "expiring"
        return self.tell(202)

    def close(self):
        if self.fault == "picky" and sessions[self.name]:
            return self.refuse(400, "SIZE_INVALID")
        digest = oci.digest(sessions.pop(self.name) + self.body)
        if digest != self.query["digest"] or self.fault == "corrupting":
            return self.refuse(400, "DIGEST_INVALID")
        blobs.add((self.fault, digest))
        return self.hang_up() if self.is_first("mute") else self.answer(201)

    def cancel(self):
        del sessions[self.name]
        self.answer(204)

    def take_manifest(self):
        manifest = json.loads(self.body)
        named = [manifest["config"], *manifest["layers"]]
        if any((self.fault, blob["digest"]) not in blobs for blob in named):
            return self.refuse(400, "MANIFEST_BLOB_UNKNOWN")
        stored = self.body + (b" " if self.fault == "rewriting" else b"")
        return self.answer(201, Docker_Content_Digest=oci.digest(stored))


STORAGE_PORT = serving.start(Registry)
serving.serve(Registry)
