"""Run a command until its standard input closes, as it does however the parent process ends."""

import os
import signal
import sys
import threading

from lightloom.cli.main import main


def _end_with_input() -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    signal.raise_signal(signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_end_with_input, daemon=True).start()
    main()
