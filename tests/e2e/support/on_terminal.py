"""Runs a command on a terminal, and types one line at its question: on_terminal.py ANSWER COMMAND..."""

import os
import pty
import sys

answer, *command = sys.argv[1:]
shown = bytearray()


def read(terminal):
    data = os.read(terminal, 1024)
    asked = b"N]" in shown
    shown.extend(data)
    if not asked and b"N]" in shown:
        os.write(terminal, f"{answer}\n".encode())
    return data


sys.exit(os.waitstatus_to_exitcode(pty.spawn(command, read)))
