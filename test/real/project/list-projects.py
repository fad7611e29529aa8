"""Runs `dbt ls` on each {root, env} of a JSON file in one process, and writes each outcome to a second file."""

import json
import os
import sys
from pathlib import Path
from typing import Any
from unittest.mock import patch

from dbt import deprecations
from dbt.cli.main import dbtRunner
from dbt_common.events.event_manager_client import get_event_manager


def list_project(root: str, env: dict[str, str]) -> dict[str, Any]:
    # Reset warning state, which otherwise persists between invocations.
    deprecations.reset_deprecations()
    deprecations.buffered_deprecations.clear()
    get_event_manager()._deferred_event_groups.clear()
    os.chdir(root)
    with patch.dict(os.environ, env):
        try:
            result = dbtRunner().invoke(["ls", "--output", "json", "--log-level", "none", "--log-level-file", "none"])
        except Exception as error:
            return {"error": str(error), "ids": []}
    if not result.success:
        return {"error": str(result.exception), "ids": []}
    return {"error": None, "ids": sorted(json.loads(line)["unique_id"] for line in result.result)}


projects = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
Path(sys.argv[2]).write_text(json.dumps([list_project(**project) for project in projects]), encoding="utf-8")
