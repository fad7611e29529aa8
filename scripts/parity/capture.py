"""Saves dbt's output for one project: its nodes, their compiled SQL and selector results.

Runs in dbt's Python environment. Everything is written under --out, and warehouse connections are blocked.
"""

import argparse
import datetime
import json
import sys
import time
from pathlib import Path
from typing import Any

from dbt.adapters.factory import get_adapter_by_type
from dbt.cli.main import dbtRunner
from dbt.contracts.graph.manifest import Manifest
from dbt.version import __version__ as dbt_version

from capture_selectors import evaluate_selectors
from capture_sql import compile_offline, shift_clock


def parse_project(args: argparse.Namespace) -> Manifest:
    command = ["--quiet", "parse", "--no-send-anonymous-usage-stats", "--no-version-check"]
    command += ["--partial-parse" if args.second_run else "--no-partial-parse"]
    command += ["--project-dir", str(args.project), "--profiles-dir", str(args.profiles_dir)]
    command += ["--target-path", str(args.out / "target"), "--log-path", str(args.out / "logs")]
    command += ["--log-level-file", "none"]
    command += ["--target", args.target] if args.target else []
    command += ["--vars", args.vars] if args.vars else []
    invocation = dbtRunner().invoke(command)
    if not invocation.success:
        sys.exit(f"dbt could not parse {args.project}: {invocation.exception}")
    return invocation.result


def serialize_nodes(manifest: Manifest) -> list[dict[str, Any]]:
    """Returns each enabled node in the format of `plumbline ls --json`."""
    sections = (
        manifest.nodes,
        manifest.sources,
        manifest.exposures,
        manifest.unit_tests,
        manifest.functions,
        manifest.metrics,
        manifest.semantic_models,
        manifest.saved_queries,
    )
    return [
        {
            "unique_id": node.unique_id,
            "resource_type": str(node.resource_type),
            "database": getattr(node, "database", None),
            "schema": getattr(node, "schema", None),
            "identifier" if node.unique_id in manifest.sources else "alias": getattr(node, "identifier", None),
            "config": {"materialized": getattr(node.config, "materialized", None)},
            "depends_on": {"nodes": list(node.depends_on_nodes)},
        }
        for section in sections
        for node in section.values()
        if node.config.enabled
    ]


def write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False, indent=1), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--project-dir", dest="project", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--profiles-dir", type=Path, required=True)
    parser.add_argument("--target")
    parser.add_argument("--vars")
    parser.add_argument(
        "--second-run",
        action="store_true",
        help="only recompile, with a shifted clock, to detect nondeterministic SQL",
    )
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)

    started, cpu_started = time.perf_counter(), time.process_time()
    manifest = parse_project(args)
    parse_seconds, parse_cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
    adapter = get_adapter_by_type(manifest.metadata.adapter_type)

    if args.second_run:
        shift_clock(datetime.timedelta(days=400, hours=1, minutes=1))
        write_json(args.out / "compiled-again.json", compile_offline(manifest, adapter))
        return

    write_json(args.out / "nodes.json", serialize_nodes(manifest))
    write_json(args.out / "selectors.json", evaluate_selectors(manifest, adapter.config))
    write_json(args.out / "compiled.json", compile_offline(manifest, adapter))
    # Written last: its presence marks the reference as complete.
    write_json(
        args.out / "run.json",
        {
            "dbtVersion": dbt_version,
            "adapter": adapter.type(),
            "target": args.target,
            "vars": args.vars,
            "parseSeconds": round(parse_seconds, 2),
            "parseCpuSeconds": round(parse_cpu_seconds, 2),
        },
    )


if __name__ == "__main__":
    main()
