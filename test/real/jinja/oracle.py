"""Renders templates as dbt does. Reads {macros, data, cases} as JSON and prints one result for each case."""

import json
import sys
import warnings
from types import SimpleNamespace

from dbt.context.base import get_context_modules
from dbt_common.clients import jinja
from dbt_common.exceptions import MacroReturn

warnings.simplefilter("ignore")
request = json.load(sys.stdin)
blocks = jinja.extract_toplevel_blocks(request["macros"], collect_raw_data=False)
modules = get_context_modules()
modules["itertools"] = {name: getattr(__import__("itertools"), name) for name in modules["itertools"]}


def raise_macro_return(data):
    raise MacroReturn(data)


def render_case(source, mode):
    context = {**json.loads(request["data"]), "modules": modules, "return": raise_macro_return}
    for block in blocks:
        macro = SimpleNamespace(name=block.block_name, macro_sql=block.full_block)
        context[macro.name] = jinja.CallableMacroGenerator(macro, context)
    try:
        if mode == "parse":
            jinja.parse(source)
            return "parses"
        template = jinja.get_template(source, context, capture_macros=mode == "lenient", native=mode == "native")
        result = template.render(context)
        return repr(result) if mode == "native" else result
    except Exception:
        return None


json.dump([render_case(case["source"], case["mode"]) for case in request["cases"]], sys.stdout)
