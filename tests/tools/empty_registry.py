"""A registry that has no images, and notes which it is asked for."""

import serving


class Registry(serving.Handler):
    def do_GET(self):
        self.note(self.path)
        self.answer(200 if self.path == "/v2/" else 404)


serving.serve(Registry)
