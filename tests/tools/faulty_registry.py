"""A registry with faults that a real one cannot be given. The repository names the fault."""

import json
import random
import threading
import time

import oci
import serving

LAYOUT = oci.Layout()
LAYERS = [oci.tar(oci.file(str(n), random.Random(n).randbytes(300000))) for n in range(3)]
MANIFEST = LAYOUT.blobs[LAYOUT.add_image(LAYERS)["digest"]]
LARGE_LAYER = oci.tar(oci.file("large", random.Random(0).randbytes(2 << 20)))
LARGE_MANIFEST = LAYOUT.blobs[LAYOUT.add_image([LARGE_LAYER])["digest"]]
all_layers_asked_for = threading.Barrier(len(LAYERS), timeout=30)
state = {"token": 0, "storage_token": 0, "not_before": None}


class Storage(serving.Handler):
    """Like presigned storage, it rejects a request that has a login."""

    def do_GET(self):
        self.note("storage", self.path, self.headers["Authorization"])
        if self.path == "/phish":
            self.answer(401, WWW_Authenticate=f'Bearer realm="{STORAGE}/token"')
        elif self.path.startswith(("/token", "/v2/")):
            self.serve_as_registry()
        elif self.headers["Authorization"]:
            self.answer(400)
        else:
            self.answer(200, LAYOUT.blobs[self.path[1:]])

    def serve_as_registry(self):
        """Its tokens are its own, and the first is good for one request."""
        token = f"s{state['storage_token']}"
        if self.path.startswith("/token"):
            self.answer(200, json.dumps({"token": token}).encode())
        elif self.headers["Authorization"] == f"Bearer {token}":
            state["storage_token"] = 1
            self.answer(200, LAYOUT.blobs[self.path.split("/")[-1]])
        else:
            self.answer(401, WWW_Authenticate=f'Bearer realm="{STORAGE}/token"')


class Registry(serving.Handler):
    def do_GET(self):
        self.note(self.path, self.headers["Range"])
        if self.path.startswith("/token"):
            self.note("login", self.headers["Authorization"])
            return self.answer(200, json.dumps({"token": f"t{state['token']}"}).encode())
        if self.headers["Authorization"] != f"Bearer t{state['token']}":
            realm = f"http://{self.headers['Host']}/token"
            return self.answer(401, WWW_Authenticate=f'Bearer realm="{realm}",service="a, b"')

        _, _, fault, kind, name = self.path.split("/")
        manifest = LARGE_MANIFEST if fault.startswith("large-") else MANIFEST
        data = manifest if kind == "manifests" else LAYOUT.blobs[name]
        part = "manifest" if kind == "manifests" else "layer" if len(data) > 10000 else "config"
        behave = getattr(self, f"{fault}_{part}".replace("-", "_"), None)
        return behave(data) if behave else self.answer(200, data)

    def send_rest(self, data, at_most=None):
        first = int((self.headers["Range"] or "bytes=0-")[6:-1])
        span = f"bytes {first}-{len(data) - 1}/{len(data)}"
        self.answer(206 if first else 200, data[first:], at_most, Content_Range=span)

    def expiring_config(self, data):
        state["token"] += 1
        self.answer(200, data)

    def redirecting_layer(self, data):
        self.answer(307, Location=f"{STORAGE}/{oci.digest(data)}")

    def delegating_layer(self, data):
        self.answer(307, Location=f"{STORAGE}/v2/other/name/blobs/{oci.digest(data)}")

    delegating_config = delegating_layer

    def phishing_layer(self, _):
        self.answer(307, Location=f"{STORAGE}/phish")

    def circling_layer(self, _):
        self.answer(307, Location=self.path)

    def local_file_layer(self, _):
        self.answer(307, Location="file:///etc/passwd")

    def limited_manifest(self, _):
        errors = {"errors": [{"code": "TOOMANYREQUESTS", "message": "quota \x1b[2J used"}]}
        self.answer(429, json.dumps(errors).encode(), Retry_After="3600")

    def busy_manifest(self, data):
        if state["not_before"] is None:
            state["not_before"] = time.monotonic() + 2
            self.answer(503, Retry_After="2")
        else:
            self.answer(200 if time.monotonic() >= state["not_before"] else 400, data)

    def broken_manifest(self, _):
        self.answer(502)

    def cutting_layer(self, data):
        self.send_rest(data, 40000)

    def rangeless_layer(self, data):
        self.answer(200, data, None if self.headers["Range"] else 40000)

    def stalling_layer(self, data):
        self.answer(200, data, 40000)
        threading.Event().wait()

    large_stalling_layer = stalling_layer
    large_ranged_layer = send_rest

    def shifted_layer(self, data):
        self.answer(206, data[1:], Content_Range=f"bytes 1-{len(data) - 1}/{len(data)}")

    def mistyped_manifest(self, data):
        self.answer(200, data, Content_Type=f"{oci.INDEX}; charset=utf-8")

    def parallel_layer(self, data):
        all_layers_asked_for.wait()
        self.answer(200, data)

    def wrong_layer_layer(self, data):
        self.answer(200, data[:-1] + b"!")

    def long_layer_layer(self, data):
        self.answer(200, data * 2)

    def wrong_config_config(self, data):
        self.answer(200, data + b" ")

    def wrong_manifest_manifest(self, data):
        self.answer(200, data + b" ", Docker_Content_Digest=oci.digest(data))

    def huge_manifest(self, _):
        self.answer(200, b" " * (17 << 20))

    def deep_manifest(self, _):
        self.answer(200, b'{"a":' * 100000)

    def retired_manifest(self, _):
        self.answer(200, b'{"schemaVersion": 1, "fsLayers": []}')


STORAGE = f"http://127.0.0.1:{serving.start(Storage)}"
serving.serve(Registry)
