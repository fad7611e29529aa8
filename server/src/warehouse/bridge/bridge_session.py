"""One connection of any dbt adapter. The subclasses in bridge_adapters.py override what their driver does differently."""

import decimal
import json
from contextlib import suppress


def format_cell(value):
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, (bool, list, tuple, dict)):
        return json.dumps(format_keys(value), default=format_cell, ensure_ascii=False, separators=(",", ":"))
    if isinstance(value, (bytes, bytearray, memoryview)):
        return value.hex()
    return format(value, "f") if isinstance(value, decimal.Decimal) else str(value)


def format_keys(value):
    if isinstance(value, dict):
        return {format_cell(key): format_keys(item) for key, item in value.items()}
    return [format_keys(item) for item in value] if isinstance(value, (list, tuple)) else value


def fetch_rows(fetch_batch, row_limit, batch_size):
    """Calls `fetch_batch(size)` until it has `row_limit` rows or a batch is empty."""
    rows = []
    while len(rows) < row_limit:
        batch = fetch_batch(min(row_limit - len(rows), batch_size))
        if not batch:
            break
        rows.extend([format_cell(value) for value in row] for row in batch)
    return rows


class Session:
    """dbt keys connections by thread, so every method but `cancel` runs on the session's own thread."""

    # The statement that starts a read-only transaction, if the warehouse has one.
    begin_sql = None

    def __init__(self, adapter):
        self.adapter = adapter
        self.connections = adapter.connections
        self.connection = None
        # What precedes the request's SQL in the statement last sent, for mapping error positions.
        self.sql_prefix = None

    @classmethod
    def configure(cls, adapter):
        """Runs once, before the first connection is opened."""

    def begin(self):
        """Starts a request, reusing the previous connection if it is still open."""
        self.sql_prefix = None
        if self.connection is not None:
            try:
                return self.begin_transaction()
            except Exception:
                self.close()  # The server closed it while it was idle.
        self.open()
        self.begin_transaction()

    def open(self):
        if self.connections.query_header is not None:
            self.connections.query_header.set("plumbline", None)  # The rendered comment is thread-local.
        self.connection = self.connections.set_connection_name("plumbline")
        self.handle = self.connection.handle
        self.prepare_connection()

    def prepare_connection(self):
        """Commits what the adapter set up, such as `set role`, so that the rollback of a request keeps it."""
        with suppress(Exception):  # Some drivers have no transactions.
            self.handle.commit()

    def begin_transaction(self):
        if self.begin_sql:
            self.handle.cursor().execute(self.begin_sql)
            self.connection.transaction_open = True  # Keeps dbt's macros from starting another one.

    def end(self, error):
        """Ends the transaction, so that its locks cannot block `dbt run`. `error` is None on success."""
        with suppress(Exception):  # Closing the connection ends its transaction too.
            # An adapter that retries may have replaced the handle with one that was not prepared.
            if self.connection.state == "open" and self.connection.handle is self.handle and self.is_reusable(error):
                self.rollback()
                self.connection.transaction_open = False
                return
        self.close()

    def is_reusable(self, error):
        return error is None

    def rollback(self):
        with suppress(Exception):  # Some drivers have no transactions.
            self.handle.rollback()

    def close(self):
        connection, self.connection = self.connection, None
        self.connections.clear_thread_connection()
        with suppress(Exception):
            self.connections.close(connection)

    def cancel(self):
        """Cancels the running statement from another thread. Called repeatedly until the request ends."""
        self.connections.cancel(self.connection)

    def format_error(self, error):
        return str(error) or type(error).__name__

    def run_template(self, request):
        """Runs adapter-calls.jinja on `request`, which adapter-calls.ts builds."""
        return self.adapter.execute_macro("plumbline_call", kwargs={"request": request})

    def add_comment(self, sql):
        header = self.connections.query_header
        return header.add(sql) if header else sql

    def build_statement(self, sql, prefix=""):
        """Returns `prefix + sql` with the project's query comment, and records `sql_prefix`."""
        statement = self.add_comment(prefix + sql)
        self.sql_prefix = statement[: statement.find((prefix + sql).rstrip()) + len(prefix)]
        return statement

    def create_cursor(self):
        return self.handle.cursor()

    def run_query(self, request, prefix=""):
        """Runs `request["sql"]` on the driver's cursor, and fetches at most `request["rows"]` rows."""
        cursor = self.create_cursor()
        cursor.execute(self.build_statement(request["sql"], prefix))
        columns = self.describe_cursor(cursor)
        return {"columns": columns, "rows": fetch_rows(cursor.fetchmany, request["rows"], 10000) if columns else []}

    def describe_cursor(self, cursor):
        return [[format_cell(part) for part in tuple(column)[:6]] for column in cursor.description or []]
