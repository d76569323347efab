"""Logs each task that a Python worker is sent, and each model that it unpickles."""

import os
import sys
from pathlib import Path

# A task's closure refers to the broadcast by its id.
EVENTS = {("digits", "Model"): "load", ("pyspark.core.broadcast", "_from_id"): "task"}


def log(event, arguments):
    if event == "pickle.find_class" and arguments in EVENTS:
        # An executor has one daemon, which forks its workers.
        with Path(os.environ["PROBE_LOG"]).open("a") as file:
            file.write(f"{os.getppid()} {os.getpid()} {EVENTS[arguments]}\n")


sys.addaudithook(log)
