"""Compiles each node with dbt's compiler and no warehouse. A failure affects only that node."""

import datetime
from typing import Any, NoReturn

import dbt.context.base as base_context
import dbt.tracking
from dbt.adapters.base import BaseAdapter, BaseRelation
from dbt.adapters.contracts.connection import LazyHandle
from dbt.clients.jinja import MacroGenerator
from dbt.compilation import Compiler
from dbt.contracts.graph.manifest import Manifest
from dbt.flags import get_flags
from dbt.selected_resources import set_selected_resources

COMPILED_KINDS = ("model", "test", "snapshot", "analysis")


class NeedsWarehouse(BaseException):
    """Not an Exception, because adapters catch those and treat the schema as empty."""


class WarehouseStub:
    """Raises NeedsWarehouse for every warehouse access except the relation lookup in `is_incremental()`."""

    def __init__(self, adapter: BaseAdapter) -> None:
        self.table_exists = True
        macro_stack: list[str] = []
        call_macro = MacroGenerator.__call__

        def track_macro_call(generator: MacroGenerator, /, *args: Any, **kwargs: Any) -> Any:
            macro_stack.append(generator.macro.name)
            try:
                return call_macro(generator, *args, **kwargs)
            finally:
                macro_stack.pop()

        def get_relation(database: str, schema: str, identifier: str) -> BaseRelation | None:
            if macro_stack[-1:] != ["is_incremental"]:
                raise NeedsWarehouse
            if not self.table_exists:
                return None
            return adapter.Relation.create(database, schema, identifier, type="table")

        def reject_connection(*_: Any) -> NoReturn:
            raise NeedsWarehouse

        MacroGenerator.__call__ = track_macro_call
        LazyHandle.resolve = reject_connection
        adapter.get_relation = get_relation
        # Some adapters open a connection in order to close it.
        adapter.release_connection = lambda: None


def set_flag(name: str, value: Any) -> None:
    for attribute_name in (name.upper(), name.lower()):
        object.__setattr__(get_flags(), attribute_name, value)


def shift_clock(shift: datetime.timedelta) -> None:
    """Advances the template clock by `shift`, so that SQL containing only the date is detected as nondeterministic."""

    class ShiftedDatetime(datetime.datetime):
        @classmethod
        def now(cls, tz: datetime.tzinfo | None = None) -> datetime.datetime:
            return datetime.datetime.now(tz) + shift

        @classmethod
        def utcnow(cls) -> datetime.datetime:
            return cls.now(datetime.timezone.utc).replace(tzinfo=None)

        @classmethod
        def today(cls) -> datetime.datetime:
            return cls.now()

    class ShiftedDate(datetime.date):
        @classmethod
        def today(cls) -> datetime.date:
            return ShiftedDatetime.now().date()

    shifted_context = {**base_context.get_datetime_module_context(), "datetime": ShiftedDatetime, "date": ShiftedDate}
    base_context.get_datetime_module_context = lambda: shifted_context
    dbt.tracking.active_user.run_started_at += shift


def compile_offline(manifest: Manifest, adapter: BaseAdapter) -> dict[str, dict[str, Any]]:
    """`incremental` compiles as if every table exists; `fullRefresh` uses --full-refresh and assumes none does."""
    warehouse = WarehouseStub(adapter)
    compiler = Compiler(adapter.config)
    nodes = [n for n in manifest.nodes.values() if n.resource_type in COMPILED_KINDS and n.config.enabled]
    set_selected_resources({node.unique_id for node in nodes})
    set_flag("which", "compile")

    def compile_node(node: Any) -> dict[str, Any]:
        node.compiled, node.extra_ctes_injected, node.extra_ctes = False, False, []
        node._pre_injected_sql = None
        try:
            return {"sql": compiler.compile_node(node, manifest, {}, write=False).compiled_code}
        except NeedsWarehouse:
            return {"needsWarehouse": True}
        except Exception as error:
            return {"error": str(error)}

    with adapter.connection_named("parity"):
        set_flag("full_refresh", False)
        incremental = {node.unique_id: compile_node(node) for node in nodes}
        set_flag("full_refresh", True)
        warehouse.table_exists = False
        full_refresh = {n.unique_id: compile_node(n) for n in nodes if n.config.materialized == "incremental"}
    return {"incremental": incremental, "fullRefresh": full_refresh}
