"""The sessions of the adapters whose transactions, cancellation or fetching differ from the default."""

import ctypes
import os
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from bridge_session import Session, fetch_rows, format_cell


class DuckDbSession(Session):
    @classmethod
    def configure(cls, adapter):
        """Opens the file read-only, and only during a request. A missing file is an empty database."""
        import duckdb

        credentials = adapter.config.credentials
        connect = duckdb.connect
        credentials.keep_open = False
        # Covers MotherDuck and attachments that are not opened read-only. DuckDB has the syntax from 1.1.
        if not duckdb.__version__.startswith(("0.", "1.0.")):
            cls.begin_sql = "begin transaction read only"

        def connect_read_only(database=":memory:", read_only=False, config=None):
            if os.path.isfile(database):
                return connect(database, read_only=True, config=config or {})
            return connect(":memory:" if is_file_path(database) else database, config=config or {})

        def is_file_path(path):
            return ":" not in os.path.splitdrive(path)[1]

        duckdb.connect = connect_read_only
        for attachment in credentials.attach or []:
            options = getattr(attachment, "options", None) or {}
            if attachment.path.startswith(":memory:"):
                # It would inherit read-only, which an in-memory database cannot be.
                attachment.options = {**options, "read_write": True}
            elif is_file_path(attachment.path) and "read_only" not in options:
                attachment.read_only = True

    def is_reusable(self, error):
        return False


class PostgresProtocolSession(Session):
    """psycopg2 and redshift_connector both load the complete result before they return its first row."""

    begin_sql = "begin read only"
    # The maximum row count that a single-node Redshift cluster allows in one FETCH.
    FETCH_SIZE = 1000

    def prepare_connection(self):
        # Transactions are explicit from here on, whatever `autocommit` is in the profile.
        if not self.handle.autocommit:
            self.handle.commit()
            self.handle.autocommit = True

    def is_reusable(self, error):
        return True  # The rollback fails on a broken connection.

    def rollback(self):
        self.handle.cursor().execute("rollback")

    def run_query(self, request, prefix=""):
        if not request.get("unbounded"):
            return super().run_query(request, prefix)
        cursor = self.create_cursor()
        # Unique, because redshift_connector caches a statement's columns by its text.
        cursor_name = f"plumbline_{uuid.uuid4().hex}"
        cursor.execute(self.build_statement(request["sql"], f"declare {cursor_name} cursor for\n"))

        def fetch_batch(size):
            cursor.execute(self.add_comment(f"fetch forward {size} from {cursor_name}"))
            return cursor.fetchall()

        rows = fetch_rows(fetch_batch, request["rows"], self.FETCH_SIZE)
        return {"columns": self.describe_cursor(cursor), "rows": rows}

    def run_template(self, request):
        """Uses the server's type names: the adapter's names, such as LONGINTEGER, are not valid in a contract."""
        if request["call"] == "describe":
            empty_query = {"sql": request["sql"] + "\n) as described where false limit 0", "rows": 1}
            result = self.run_query(empty_query, "select * from (")
        elif request["call"] == "query":
            result = self.run_query(request)
        else:
            return super().run_template(request)
        if not result["columns"]:
            return result
        # A column has its type's OID at index 1 and, if the driver exposes it, the modifier at index 6.
        calls = [
            f"format_type({column[1]}, {column[6] if len(column) > 6 else 'null'})" for column in result["columns"]
        ]
        cursor = self.create_cursor()
        cursor.execute(self.add_comment("select " + ", ".join(calls)))
        return {**result, "columns": [[column[0], name] for column, name in zip(result["columns"], cursor.fetchone())]}


class PostgresSession(PostgresProtocolSession):
    get_type_modifier = None

    @classmethod
    def configure(cls, adapter):
        """A cursor's description omits the modifier of timestamp(3) or bit(4), so it is read from libpq."""
        try:
            from psycopg2 import _psycopg

            cls.get_type_modifier = ctypes.CDLL(_psycopg.__file__).PQfmod
            cls.get_type_modifier.argtypes = [ctypes.c_void_p, ctypes.c_int]
        except (ImportError, OSError, AttributeError):
            pass  # The Windows build of psycopg2 does not export libpq's functions.

    def describe_cursor(self, cursor):
        columns = super().describe_cursor(cursor)
        result_pointer = getattr(cursor, "pgresult_ptr", None)
        if self.get_type_modifier and result_pointer:
            for index, column in enumerate(columns):
                column.append(str(self.get_type_modifier(result_pointer, index)))
        return columns

    def cancel(self):
        # The adapter calls pg_terminate_backend, which is denied under a profile's `role`.
        self.handle.cancel()


class RedshiftSession(PostgresProtocolSession):
    def describe_cursor(self, cursor):
        columns = super().describe_cursor(cursor)
        return [column + [str(field["type_modifier"])] for column, field in zip(columns, cursor.ps["row_desc"])]

    def format_error(self, error):
        """redshift_connector raises the fields of the server's ErrorResponse: M is the message, P a 1-based position."""
        fields = error.args[0] if error.args else None
        if not isinstance(fields, dict) or "M" not in fields:
            return super().format_error(error)
        return fields["M"] + (f" at character {fields['P']}" if "P" in fields else "")


class SnowflakeSession(Session):
    """Each login may be a browser or MFA prompt, so connections are opened as rarely as possible."""

    # Later logins can use the token that the first one caches.
    login_lock = threading.Lock()
    # Session does not exist, session expired, authentication token expired.
    EXPIRED_SESSION_CODES = (390111, 390112, 390114)

    def open(self):
        with self.login_lock:
            super().open()

    def prepare_connection(self):
        """The connection is in autocommit mode."""

    def rollback(self):
        """The connection is in autocommit mode."""

    def is_reusable(self, error):
        return not self.handle.is_closed() and getattr(error, "errno", None) not in self.EXPIRED_SESSION_CODES

    def cancel(self):
        # The adapter would send this through a new session.
        self.handle.cursor().execute(f"select system$cancel_all_queries({self.handle.session_id})")


class TrinoSession(Session):
    cursor = None

    def create_cursor(self):
        # The adapter's cursor wrapper fetches the complete result in `execute`.
        self.cursor = self.handle.handle.cursor()
        return self.cursor

    def run_query(self, request):
        result = super().run_query(request)
        if len(result["rows"]) == request["rows"]:
            self.cancel()
        return result

    def is_reusable(self, error):
        return True  # It holds no server state, and a new one may need another OAuth login.

    def cancel(self):
        if self.cursor:
            self.cursor.cancel()


class BigQuerySession(Session):
    """Every call reports a struct as one column, with its full type in the adapter's format."""

    thread_state = threading.local()
    METADATA_THREADS = 8
    jobs = ()

    @classmethod
    def configure(cls, adapter):
        """Records each job: the adapter keeps only its id, and cancelling needs its location too."""
        from google.cloud.bigquery import Client

        submit_query = Client.query

        def submit_and_record(client, *args, **kwargs):
            job = submit_query(client, *args, **kwargs)
            cls.thread_state.jobs.append(job)
            return job

        Client.query = submit_and_record

    def begin(self):
        self.jobs = self.thread_state.jobs = []
        super().begin()

    def end(self, error):
        # A job whose polling failed is still running and billed.
        if error is not None:
            with suppress(Exception):  # `error` is the one to report.
                self.cancel()
        super().end(error)

    def is_reusable(self, error):
        return True

    def cancel(self):
        for job in list(self.jobs):
            if job.state != "DONE":
                job.cancel(retry=None, timeout=3)

    def run_template(self, request):
        if request["call"] == "describe":
            job, _ = self.connections.raw_execute(self.build_statement(request["sql"]), dry_run=True)
            return {"columns": self.describe_fields(job.schema or []), "rows": []}
        if request["call"] == "query":
            _, result = self.connections.raw_execute(self.build_statement(request["sql"]), limit=request["rows"])
            rows = [[format_cell(value) for value in row] for row in result]
            return {"columns": self.describe_fields(result.schema), "rows": rows}
        return {"columns": [], "rows": self.read_metadata(request)}

    def describe_fields(self, fields):
        return [[field.name, self.adapter.Column.create_from_field(field).data_type] for field in fields]

    def read_metadata(self, request):
        """Returns rows for `parseTableRows`. The tables API is free, whereas INFORMATION_SCHEMA is billed."""
        from google.api_core.exceptions import NotFound

        client = self.connection.handle
        database = request["database"] or self.connection.credentials.database
        dataset = self.connections.dataset_ref(database, request["schema"])

        def read_table(reference):
            try:
                table = client.get_table(reference)
            except NotFound:
                return []
            return [
                [table.table_id, table.table_type, table.description, name, data_type, field.description]
                for field, (name, data_type) in zip(table.schema, self.describe_fields(table.schema))
            ]

        if request["identifier"]:
            return read_table(dataset.table(request["identifier"]))
        try:
            references = [item.reference for item in client.list_tables(dataset)]
        except NotFound:
            return []
        with ThreadPoolExecutor(self.METADATA_THREADS) as pool:
            return [row for rows in pool.map(read_table, references) for row in rows]


class MySqlSession(Session):
    begin_sql = "start transaction read only"


class OracleSession(Session):
    begin_sql = "set transaction read only"


SESSION_CLASSES = {
    "bigquery": BigQuerySession,
    "duckdb": DuckDbSession,
    "mariadb": MySqlSession,
    "mysql": MySqlSession,
    "oracle": OracleSession,
    "postgres": PostgresSession,
    "redshift": RedshiftSession,
    "snowflake": SnowflakeSession,
    "trino": TrinoSession,
}


def find_session_class(adapter):
    """An adapter that derives from another's connection manager gets that adapter's session."""
    adapter_types = [getattr(base, "TYPE", None) for base in type(adapter.connections).__mro__]
    return next((SESSION_CLASSES[name] for name in adapter_types if name in SESSION_CLASSES), Session)
