"""Runs `select 1` through dbt-trino's connection manager for each target in the JSON list on argv."""

import json
import sys
from types import SimpleNamespace

from dbt.adapters.trino.connections import TrinoConnectionManager, TrinoCredentialsFactory

for target in json.loads(sys.argv[1]):
    credentials = TrinoCredentialsFactory.from_dict(TrinoCredentialsFactory.translate_aliases(target))
    connection = TrinoConnectionManager.open(SimpleNamespace(state="init", credentials=credentials))
    connection.handle.cursor().execute("select 1")
