"""A trainer's process for the tests: python child.py HABIT [FILE].

It is right, but for its habit. Most habits show only on a request of three rows.
"""

import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
from right import EVERYTHING, smo

HOSTILE = '\x1b[2J\x00\ufffe\u202e<b a="&">]]>'
HABIT, FILE = [*sys.argv[1:], None][:2]


def say(text, end="\n"):
    sys.stdout.buffer.write(text if isinstance(text, bytes) else (text + end).encode())
    sys.stdout.flush()


def hang():
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    time.sleep(120)


def spawn(**options):
    """A child that shares the pipes. FILE lists the processes that must not outlive the run."""
    helper = subprocess.Popen(["sleep", "120"], **options)
    with open(f"{FILE}.part", "w") as file:
        print(os.getpid(), helper.pid, file=file)
    os.replace(f"{FILE}.part", FILE)


def chatter(line):
    say(b'*\n\xff\xfe\x00\n{\n[1]\n"text"\n{"id": 0, "status": "converged"}\n{"loss": 0.5}\n\n')
    say(line.strip() + "\n" + line[:40] + "\n" + "{" + "[" * 5000)
    sys.stderr.write("progress\n" * 20_000)


def flood():
    while True:
        say("still working\n" * 1000)


def shout():
    print(HOSTILE, file=sys.stderr, flush=True)
    say(HOSTILE)
    sys.exit(1)


INSTEAD = {
    "hangs": hang,
    "floods": flood,
    "exits": lambda: sys.exit(0),
    "raises": lambda: 1 / 0,
    "prints_a_stack": lambda: sys.exit("Error: the cause\n" + "    at train (svm.js:1)\n" * 30),
    "is_killed": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "closes_output": lambda: (os.close(1), hang()),
    "spawns_and_hangs": lambda: (spawn(), hang()),
    "spawns_a_session_and_hangs": lambda: (spawn(start_new_session=True), hang()),
    "spawns_and_crashes": lambda: (spawn(), os._exit(7)),
    "shouts": shout,
}
SPOILED = {
    "cuts_its_reply": lambda text: text[:-9],
    "pads_its_reply": lambda text: text[:-1] + " " * int(FILE) + "}",
    "forgets_the_id": lambda text: text.replace('"id"', '"ID"'),
}

greeting = {"protocol": 1, "kernels": ["linear", "poly", "rbf"], **EVERYTHING}
if HABIT == "greets_with":
    greeting |= json.loads(FILE)
elif HABIT == "starts_slowly":
    time.sleep(2.5)
elif HABIT == "leaves_a_child":
    spawn()
elif HABIT == "chatters":
    say("Loading...\n{broken")
say(json.dumps(greeting), "\r\n")

for line in sys.stdin:
    request = {k: np.array(v) if isinstance(v, list) else v for k, v in json.loads(line).items()}
    is_struck = len(request["y"]) == 3
    if HABIT == "always_crashes":
        sys.exit(1)
    if HABIT == "chatters":
        chatter(line)
    if HABIT == "doubles_c":
        request["C"] *= 2
    if is_struck and HABIT in INSTEAD:
        INSTEAD[HABIT]()
    reply = {"id": request["id"], "status": "converged", **smo(request, tol=1e-6)}
    if HABIT == "adds_to_b":
        reply |= {"b": reply["b"] + 0.005, "decision": None}
    if is_struck and HABIT == "replies_with":
        reply |= json.loads(FILE)
    text = json.dumps(reply, default=np.ndarray.tolist)
    say(SPOILED[HABIT](text) if is_struck and HABIT in SPOILED else text, "\r\n")
