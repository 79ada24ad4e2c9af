"""Usage: terminal.py STEP... -- COMMAND...

Runs COMMAND in a new terminal of 40 by 120, prints all that it wrote, and exits with its status.
Fails if the terminal's modes are not the same afterwards. The steps are:

  expect:TEXT   send:TEXT   resize:ROWS,COLUMNS   signal:NAME   raw   restored   run:SHELL-COMMAND
"""

import os
import select
import signal
import subprocess
import sys
import termios
import time

LIMIT_SECONDS = 120


class Terminal:
    def __init__(self, command):
        self.master, self.slave = os.openpty()
        termios.tcsetwinsize(self.slave, (40, 120))
        self.modes = termios.tcgetattr(self.slave)
        self.output, self.seen = b"", 0
        self.process = subprocess.Popen(command, preexec_fn=lambda: os.login_tty(self.slave))

    def until(self, what, condition):
        deadline = time.monotonic() + LIMIT_SECONDS
        while not condition():
            if time.monotonic() > deadline:
                self.process.kill()
                sys.exit(f"waited in vain for {what}, after {self.output[-1000:]!r}")
            self.read(0.05)

    def read(self, seconds):
        ready = select.select([self.master], [], [], seconds)[0]
        if ready:
            self.output += os.read(self.master, 65536)
        return ready

    def expect(self, text):
        self.until(repr(text), lambda: text.encode() in self.output[self.seen :])
        self.seen = self.output.index(text.encode(), self.seen) + len(text)

    def send(self, text):
        os.write(self.master, text.encode())

    def resize(self, size):
        termios.tcsetwinsize(self.slave, tuple(map(int, size.split(","))))

    def signal(self, name):
        self.process.send_signal(signal.Signals["SIG" + name])

    def raw(self, _):
        self.until("raw mode", lambda: not termios.tcgetattr(self.slave)[3] & termios.ICANON)

    def restored(self, _):
        self.until("the old modes", lambda: termios.tcgetattr(self.slave) == self.modes)

    def run(self, command):
        subprocess.run(command, shell=True, check=True)

    def finish(self):
        self.until("the end", lambda: self.process.poll() is not None)
        while self.read(0):
            pass
        sys.stdout.buffer.write(self.output)
        if termios.tcgetattr(self.slave) != self.modes:
            sys.exit("the terminal was not restored")
        status = self.process.returncode
        sys.exit(status if status >= 0 else 128 - status)


split = sys.argv.index("--")
terminal = Terminal(sys.argv[split + 1 :])
for step in sys.argv[1:split]:
    action, _, argument = step.partition(":")
    getattr(terminal, action)(argument.encode().decode("unicode_escape"))
terminal.finish()
