"""Reads one JSON query per line from stdin, and prints the origins that sqlglot resolves for each output column."""

import json
import logging
import sys

import sqlglot
from sqlglot import exp
from sqlglot.lineage import lineage
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import build_scope
from sqlglot.schema import MappingSchema

logging.disable(logging.WARNING)
sys.setrecursionlimit(5000)
DIALECT = {"athena": "trino"}.get(sys.argv[1], sys.argv[1])


def get_table_path(table):
    return tuple(part.name.lower() for part in table.parts)


def shorten_table_names(query, tables):
    """Renames each parent to `parent_N`, since a schema requires names of equal depth. Returns their IDs and schema."""
    parents = {
        get_table_path(exp.to_table(t["sql"], dialect=DIALECT)): (f"parent_{n}", t)
        for n, t in enumerate(tables)
        if t.get("sql")
    }
    for table in list(query.find_all(exp.Table)):
        if isinstance(table.this, exp.Identifier) and get_table_path(table) in parents:
            name, _ = parents[get_table_path(table)]
            if not table.alias:
                table.set("alias", exp.TableAlias(this=table.this.copy()))
            table.set("catalog", None)
            table.set("db", None)
            table.set("this", exp.to_identifier(name))
    quote_column = lambda column: exp.to_identifier(column, quoted=True).sql(DIALECT)
    columns = {
        name: {quote_column(c): "unknown" for c in t["columns"]} for name, t in parents.values() if t.get("columns")
    }
    return {name: t["id"] for name, t in parents.values()}, MappingSchema(columns, dialect=DIALECT)


def find_origins(root, ids):
    origins = set()
    for node in root.walk():
        if isinstance(node.expression, exp.Placeholder):
            return None
        if isinstance(node.expression, exp.Table) and node.expression.name.lower() in ids:
            column = exp.to_column(node.name, dialect=DIALECT).name if node.name != "*" else "*"
            if column == "*":
                return None
            origins.add(f"{ids[node.expression.name.lower()]}.{column.lower()}")
    return sorted(origins)


def compute_lineage(sql, tables):
    query = sqlglot.parse_one(sql, dialect=DIALECT)
    ids, schema = shorten_table_names(query, tables)
    query = qualify(query, dialect=DIALECT, schema=schema, validate_qualify_columns=False, identify=False)
    roots = lineage(
        None, query, schema=schema, dialect=DIALECT, scope=build_scope(query), trim_selects=False, copy=False
    )
    named = {name: root for name, root in roots.items() if not name.lower().startswith("_col_")}
    return {name.lower(): None if name == "*" else find_origins(root, ids) for name, root in named.items()}


for line in sys.stdin:
    try:
        print(json.dumps({"columns": compute_lineage(**json.loads(line))}))
    except Exception as error:
        print(json.dumps({"error": str(error)[:200]}))
