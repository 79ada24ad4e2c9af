"""Usage: serve_files.py DIRECTORY. /moved/NAME redirects, and /stall/NAME hangs half way."""

import sys
import threading
from pathlib import Path

import serving


class Files(serving.Handler):
    def do_GET(self):
        self.note(self.path)
        path = Path(sys.argv[1], Path(self.path).name)
        if self.path.startswith("/moved/"):
            self.answer(302, Location="/" + path.name)
        elif not path.is_file():
            self.answer(404)
        elif self.path.startswith("/stall/"):
            self.answer(200, path.read_bytes(), send_only=path.stat().st_size // 2)
            threading.Event().wait()
        else:
            self.answer(200, path.read_bytes())


serving.serve(Files)
