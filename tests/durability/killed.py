"""Runs gittrail, and sends it SIGKILL a moment after its Nth step that writes or runs git.

Usage: killed.py STEP DELAY_SECONDS process|group ARGUMENT...    With STEP 0 it prints the number of steps.
A timer alone would mostly fire while Python is starting. Run it as the leader of a new process group.
"""

import os
import signal
import sys
import threading

from gittrail.cli.main import main

fatal_step, delay, victim = int(sys.argv[1]), float(sys.argv[2]), sys.argv[3]
top, steps = os.getcwd(), 0


def kill():
    (os.killpg if victim == "group" else os.kill)(os.getpid(), signal.SIGKILL)


def count(event, arguments):
    global steps
    # Reads are left out: a sweep makes more of them as the trail grows, and they would take all the kills.
    is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    is_ours = event == "open" and (isinstance(arguments[0], int) or str(arguments[0]).startswith(top))
    if (is_write and is_ours) or event in ("os.rename", "os.remove", "os.posix_spawn", "fcntl.flock"):
        steps += 1
        if not fatal_step:
            os.write(2, f"\nstep {steps}\n".encode())
        elif steps == fatal_step:
            threading.Timer(delay, kill).start() if delay else kill()


sys.addaudithook(count)
del sys.argv[1:4]
main()
