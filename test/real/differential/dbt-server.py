"""Runs one dbt command for each JSON line {directory, args} on stdin, and prints {status, message, results} for it."""

import json
import os
import sys

from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.cli.main import dbtRunner

responses = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)

for line in sys.stdin:
    request = json.loads(line)
    os.chdir(request["directory"])
    result = dbtRunner().invoke(
        [*request["args"], "--log-level", "none", "--log-level-file", "none", "--no-partial-parse"]
    )
    # The adapter would otherwise keep this project's database open for the next project.
    DuckDBConnectionManager.close_all_connections()
    node_results = getattr(result.result, "results", [])
    results = {item.node.unique_id: {"status": item.status, "message": item.message} for item in node_results}
    failures = [node_result for node_result in node_results if node_result.status in ("error", "fail")]
    message = str(result.exception or "; ".join(f"{failure.node.name}: {failure.message}" for failure in failures))
    status = 0 if result.success else 2 if result.exception else 1
    print(json.dumps({"status": status, "message": message, "results": results}), file=responses, flush=True)
