"""Runs requests on the user's dbt adapter. Requests (stdin) and responses (stdout) are JSON Lines.

The first line names the profile. Then {id, sql, rows} runs SQL on the driver's cursor, {id, ask} runs the
adapter-calls template, and {cancel: id} cancels either. EOF on stdin cancels all calls and exits.
"""

import contextvars
import json
import os
import signal
import sys
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor

MAX_CONNECTIONS = 8
SHUTDOWN_TIMEOUT_SECONDS = 3


def redirect_standard_streams():
    """Reserves the stdin and stdout pipes for the protocol, because adapters may print or prompt."""
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    responses = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, responses


def ignore_console_signals():
    """On Windows Ctrl+C reaches every process of a console, and would end this one before it cancels its queries."""
    for name in ("SIGINT", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)


class Call:
    def __init__(self, request):
        self.request = request
        # Set once the connection is open.
        self.session = None
        self.cancelled = False
        self.finished = threading.Event()
        # Held during cancellation, so that a late cancel cannot affect the connection's next call.
        self.lock = threading.Lock()


class Bridge:
    def __init__(self, adapter, session_class, send_response):
        session_class.configure(adapter)
        self.adapter = adapter
        self.send_response = send_response
        self.calls = {}
        self.pending = deque()
        # A stack, so that a connection is opened only when all the open ones are busy.
        self.idle_workers = [(ThreadPoolExecutor(1), session_class(adapter)) for _ in range(MAX_CONNECTIONS)]
        self.lock = threading.Lock()

    def submit(self, request):
        call = self.calls[request["id"]] = Call(request)
        self.pending.append(call)
        self.dispatch()

    def dispatch(self):
        with self.lock:
            while self.pending and self.idle_workers:
                executor, session = self.idle_workers.pop()
                call = self.pending.popleft()
                executor.submit(contextvars.copy_context().run, self.run_call, call, executor, session)

    def run_call(self, call, executor, session):
        failure = None
        try:
            response = self.execute(call, session)
        except BaseException as error:
            failure = error
            message = session.format_error(error)
            response = {"error": message, "connecting": call.session is None, "sqlPrefix": session.sql_prefix}
        with call.lock:
            call.finished.set()
        session.end(failure)
        del self.calls[call.request["id"]]
        with self.lock:
            self.idle_workers.append((executor, session))
        self.dispatch()
        self.send_response({"id": call.request["id"], **response})

    def execute(self, call, session):
        if not call.cancelled:
            session.begin()
            call.session = session
        if call.cancelled:
            raise RuntimeError("Cancelled.")
        return session.run_template(call.request["ask"]) if "ask" in call.request else session.run_query(call.request)

    def cancel(self, call_id):
        call = self.calls.get(call_id)
        if call is None or call.cancelled:
            return
        call.cancelled = True
        if call.session:
            threading.Thread(target=contextvars.copy_context().run, args=(self.repeat_cancel, call)).start()

    def repeat_cancel(self, call):
        """Retries, because a cancel sent before the query starts has no effect. Attempts share one lazy connection."""
        delay = 0.2
        with self.adapter.connection_named("plumbline_cancel"):
            while True:
                with call.lock:
                    if call.finished.is_set():
                        break
                    try:
                        call.session.cancel()
                    except Exception as error:
                        print("Could not cancel:", error, file=sys.stderr)
                call.finished.wait(delay)
                delay = min(2 * delay, 1)
        self.adapter.connections.clear_thread_connection()

    def stop(self):
        deadline = time.monotonic() + SHUTDOWN_TIMEOUT_SECONDS
        calls = list(self.calls.values())
        for call in calls:
            self.cancel(call.request["id"])
        for call in calls:
            call.finished.wait(max(0, deadline - time.monotonic()))


def main():
    ignore_console_signals()
    requests, responses = redirect_standard_streams()
    write_lock = threading.Lock()

    def send_response(response):
        with write_lock:
            responses.write(json.dumps(response, default=str) + "\n")
            responses.flush()

    try:
        # PYTHONSAFEPATH leaves the script's directory out of the module path.
        sys.path.append(os.path.dirname(os.path.abspath(__file__)))
        # No __pycache__ in the extension's directory.
        previous_setting, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        from bridge_adapters import find_session_class
        from bridge_project import load_adapter

        sys.dont_write_bytecode = previous_setting
        adapter = load_adapter(json.loads(requests.readline()))
        bridge = Bridge(adapter, find_session_class(adapter), send_response)
    except BaseException as error:
        send_response({"id": 0, "error": str(error)})
        return
    send_response({"id": 0})
    for line in requests:
        request = json.loads(line)
        if "cancel" in request:
            bridge.cancel(request["cancel"])
        else:
            bridge.submit(request)
    bridge.stop()


if __name__ == "__main__":
    try:
        main()
    finally:
        os._exit(0)  # A driver's threads would keep the process alive.
