"""Generates selectors for a project, and evaluates them with the selector class that `dbt ls` uses."""

import inspect
import random
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Any

from dbt.compilation import Linker
from dbt.config.runtime import RuntimeConfig
from dbt.contracts.graph.manifest import Manifest
from dbt.flags import get_flags
from dbt.graph import Graph, ResourceTypeSelector, parse_difference
from dbt.task.list import ListTask
from dbt_common.events.contextvars import task_contextvars

from capture_sql import set_flag

Query = dict[str, Any]

GENERIC_SELECTORS = [
    "resource_type:model",
    "resource_type:source",
    "resource_type:snapshot+",
    "resource_type:seed,package:this",
    "config.materialized:incremental",
    "config.materialized:ephemeral+1",
    "config.severity:warn",
    "config.store_failures:true",
    "test_type:generic",
    "test_type:singular",
    "test_type:unit",
    "test_type:data",
    "test_name:unique",
    "test_name:not_*",
    "version:latest",
    "version:old",
    "version:prerelease",
    "version:none",
    "access:public",
    "access:private",
    "source:*",
    "exposure:*",
    "tag:*",
    "no_such_node",
]


def sample_values(values: Iterable[Any], count: int) -> list[Any]:
    ordered = sorted(set(values))
    return random.Random(0).sample(ordered, min(count, len(ordered)))


def generate_selectors(manifest: Manifest) -> Iterator[str]:
    nodes = manifest.nodes
    models = [node for node in nodes.values() if node.resource_type == "model"]
    yield from GENERIC_SELECTORS
    for model in (nodes[key] for key in sample_values((m.unique_id for m in models if m.depends_on_nodes), 2)):
        name, path = model.name, PurePath(model.original_file_path)
        yield from (name, f"+{name}", f"{name}+", f"1+{name}+2", f"@{name}", f"{name[:5]}*", f"*{name[-4:]}")
        yield from (".".join(model.fqn), "fqn:" + ".".join(model.fqn[:-1]), ".".join(model.fqn[1:-1] + ["*"]))
        yield from (path.as_posix(), f"path:{path.parent.as_posix()}", path.name, f"file:{path.stem}")
        yield from (f"+{name},resource_type:model", f"{name},test_type:generic", f"{name} source:*")
    for model in (nodes[key] for key in sample_values((m.unique_id for m in models if m.version is not None), 2)):
        yield from (model.name, f"{model.name}.v{model.version}", f"{model.name}_v{model.version}")
    for source in (manifest.sources[key] for key in sample_values(manifest.sources, 2)):
        yield from (f"source:{source.source_name}", f"source:{source.source_name}.{source.name}+")
        yield f"source:{source.package_name}.{source.source_name}.*"
    for test in sample_values((n.unique_id for n in nodes.values() if n.resource_type == "test"), 2):
        yield from (nodes[test].name, f"+{nodes[test].name}", f"path:{nodes[test].original_file_path}")
    yield from (f"tag:{tag}" for tag in sample_values((tag for n in nodes.values() for tag in n.tags), 4))
    yield from (f"package:{name}" for name in sample_values((n.package_name for n in nodes.values()), 3))
    yield from (f"group:{name}" for name in sample_values((g.name for g in manifest.groups.values()), 2))
    yield from (f"+exposure:{name}" for name in sample_values((e.name for e in manifest.exposures.values()), 2))
    yield from (f"unit_test:{name}" for name in sample_values((u.name for u in manifest.unit_tests.values()), 2))


def generate_queries(manifest: Manifest, config: RuntimeConfig) -> Iterator[Query]:
    yield from ({"select": [selector]} for selector in dict.fromkeys(generate_selectors(manifest)))
    yield from ({"selector": name} for name in config.selectors)
    tests = [n for n in manifest.nodes.values() if n.resource_type == "test"]
    multi_parent_tests = [test for test in tests if len(test.depends_on_nodes) > 1] or tests
    tested_ids = (parent for test in multi_parent_tests for parent in test.depends_on_nodes if parent in manifest.nodes)
    for name in (manifest.nodes[key].name for key in sample_values(tested_ids, 2)):
        yield {"select": [f"+{name}+"], "exclude": [name]}
        yield {"exclude": [f"{name}+", "test_name:not_null"]}
        yield from ({"select": [name], "indirect": mode} for mode in ("cautious", "buildable", "empty"))


def evaluate_selectors(manifest: Manifest, config: RuntimeConfig) -> list[Query]:
    linker = Linker()
    linker.link_graph(manifest)
    # From dbt 1.12, references between named selectors are resolved during selection.
    accepts_selectors = "selectors" in inspect.signature(ResourceTypeSelector).parameters
    selector = ResourceTypeSelector(
        graph=Graph(linker.graph),
        manifest=manifest,
        previous_state=None,
        resource_types=list(ListTask.DEFAULT_RESOURCE_VALUES),
        include_empty_nodes=True,
        **({"selectors": config.selectors} if accepts_selectors else {}),
    )

    default_indirect_selection = get_flags().INDIRECT_SELECTION

    def evaluate_query(query: Query) -> Query:
        set_flag("indirect_selection", query.get("indirect", default_indirect_selection))
        try:
            if "selector" in query:
                spec = config.get_selector(query["selector"])
            else:
                spec = parse_difference(query.get("select"), query.get("exclude"))
            return {"query": query, "picked": sorted(selector.get_selected(spec))}
        except Exception as error:
            return {"query": query, "error": str(error)}

    with task_contextvars(project_root=config.project_root):
        return [evaluate_query(query) for query in generate_queries(manifest, config)]
