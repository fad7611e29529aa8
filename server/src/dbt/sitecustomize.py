"""Loaded into dbt on Windows, where Ctrl+C cannot interrupt a wait that has no timeout.

dbt's main thread waits on a queue while nodes run, so it would handle Ctrl+C only after the queries had finished.
"""

import functools
import importlib.machinery
import importlib.util
import os
import queue
import sys
import threading

POLL_SECONDS = 0.2
initialize_queue = queue.Queue.__init__


def wait_with_timeout(condition, timeout=POLL_SECONDS):
    return threading.Condition.wait(condition, timeout)


def initialize_polling_queue(self, *args, **kwargs):
    initialize_queue(self, *args, **kwargs)
    # Queue.get and Queue.join test their predicate after each wait, so an early return is harmless.
    for condition in (self.not_empty, self.all_tasks_done):
        condition.wait = functools.partial(wait_with_timeout, condition)


def load_shadowed_module():
    """Runs the sitecustomize module of the environment, which this module shadows on sys.path."""
    directory = os.path.normcase(os.path.dirname(os.path.abspath(__file__)))
    sys.path[:] = [path for path in sys.path if os.path.normcase(os.path.abspath(path)) != directory]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize")
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


queue.Queue.__init__ = initialize_polling_queue
load_shadowed_module()
