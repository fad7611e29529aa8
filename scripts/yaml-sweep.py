"""Verifies parsed values and edits of YAML files with PyYAML. Reads JSON Lines from yaml-sweep.ts on stdin."""

import base64
import collections
import datetime
import json
import math
import re
import sys

import yaml


def load_yaml(text):
    return expand_aliases(yaml.load(text, yaml.CSafeLoader))


def expand_aliases(value):
    if isinstance(value, dict):
        return {format_key(key): expand_aliases(item) for key, item in value.items()}
    return [expand_aliases(item) for item in value] if isinstance(value, list) else value


def format_key(key):
    return json.dumps(key) if isinstance(key, (bool, type(None))) else str(key)


def to_json(value):
    """Converts `value` to the types that JavaScript can represent in JSON."""
    if isinstance(value, dict):
        return {key: to_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [to_json(item) for item in value]
    if isinstance(value, datetime.date):
        return str(value)
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        return float(value) if math.isfinite(value) else None
    return value


def find_differences(a, b, path=()):
    if isinstance(a, dict) and isinstance(b, dict):
        return [
            difference
            for key in {**a, **b}
            for difference in find_differences(a.get(key, ...), b.get(key, ...), (*path, key))
        ]
    if isinstance(a, list) and isinstance(b, list) and len(a) == len(b):
        return [
            difference for index, pair in enumerate(zip(a, b)) for difference in find_differences(*pair, (*path, index))
        ]
    if isinstance(a, bytes) and isinstance(b, str):
        b = base64.b64decode(b)
    return [] if repr(a) == repr(b) else [path]


def apply_operation(value, operation):
    root = parent = expand_aliases(value)
    *steps, last = operation["path"]
    for step in steps:
        parent = parent[step]
    if operation["kind"] == "remove":
        del parent[last]
    elif operation["kind"] == "set":
        parent[last] = operation["value"]
    else:
        parent[last] = [*(parent.get(last) or []), operation["value"]]
    return root


def get_key_name(key):
    return format_key(load_yaml(key.value)) if key.tag.endswith(("bool", "int", "null")) else key.value


def get_entries(node):
    if isinstance(node, yaml.MappingNode):
        return [(get_key_name(key), key, value) for key, value in node.value]
    return [(index, item, item) for index, item in enumerate(node.value)] if isinstance(node, yaml.SequenceNode) else []


def get_editable_lines(text, root, operation):
    """Returns the line numbers that `operation` may change: its entry and, if that is shared, lines with an alias."""
    lines, node, path = set(), root, operation["path"]
    for depth, step in enumerate(path):
        entries = get_entries(node)
        matches = [(key, value) for name, key, value in entries if name == step]
        is_shared = any(name == "<<" for name, _, _ in entries) and not matches
        contains_anchor = depth == len(path) - 1 and any("&" in get_source_text(text, value) for _, value in matches)
        if is_shared or contains_anchor or any(get_source_text(text, value).startswith("&") for _, value in matches):
            lines |= {number for number, line in enumerate(text.split("\n")) if re.search(r"\*[\w-]", line)}
        if not matches:
            break
        node = matches[-1][1]
        is_nonempty_list = isinstance(node, yaml.SequenceNode) and node.value
        if depth == len(path) - 1 and not (operation["kind"] == "add" and is_nonempty_list):
            for key, value in matches:
                lines |= get_entry_lines(text, key, value)
    return lines


def get_entry_lines(text, key, value):
    """Returns the line numbers from an entry's key or dash to its last value, including its indented comments."""
    start = text.rfind("-", 0, key.start_mark.index) if key is value else key.start_mark.index
    column = start - text.rfind("\n", 0, start) - 1
    end = get_last_line(text, value) + 1
    for line in text.split("\n")[end:]:
        if not (line.lstrip().startswith("#") and line.index("#") > column):
            break
        end += 1
    return set(range(text.count("\n", 0, start), end))


def get_source_text(text, node):
    return text[node.start_mark.index : node.end_mark.index]


def get_last_line(text, node):
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        _, key, value = get_entries(node)[-1]
        if value.start_mark.index >= key.start_mark.index >= node.start_mark.index:
            return get_last_line(text, value)
    return node.end_mark.line - (node.end_mark.column == 0)


def validate_edit(text, value, root, trial):
    units = text.encode("utf-16-le")
    allowed = get_editable_lines(text, root, trial["operation"])
    for edit in reversed(trial["edits"]):
        start, end = 2 * edit["span"]["start"], 2 * edit["span"]["end"]
        first_line = units[:start].decode("utf-16-le").count("\n")
        for number, line in enumerate(units[start:end].decode("utf-16-le").split("\n"), first_line):
            if line.strip(" \t\r,[]{}") and number not in allowed:
                return f"line {number + 1} is outside the edit"
        units = units[:start] + edit["text"].encode("utf-16-le") + units[end:]
    try:
        changed = find_differences(apply_operation(value, trial["operation"]), load_yaml(units.decode("utf-16-le")))
    except yaml.YAMLError as error:
        return f"invalid YAML: {error}"
    reported_paths = {tuple(path) for path in trial["alsoChanges"]}
    return None if set(changed) == reported_paths else f"differs at {set(changed) ^ reported_paths}"


def main():
    counts = collections.Counter()

    def report_failure(kind, *details):
        counts[kind] += 1
        print(kind, *details, sep=": ")

    for line in sys.stdin.buffer:
        case = json.loads(line)
        file, text = case["file"], case["text"]
        counts["files"] += 1
        try:
            value = load_yaml(text)
        except (yaml.YAMLError, ValueError) as error:
            counts["files that PyYAML rejects"] += 1
            if not case["errors"]:
                report_failure("misread", file, f"no error, but PyYAML raises {error}")
            continue
        if mismatch := case["errors"] or find_differences(to_json(value), to_json(case["value"])):
            report_failure("misread", file, case["errors"] or mismatch[0])
            continue
        root = yaml.compose(text, yaml.CSafeLoader)
        for trial in case["trials"]:
            counts["edits"] += 1
            counts["edits that change other paths"] += bool(trial.get("alsoChanges"))
            if not trial["ok"]:
                report_failure("rejected", file, trial["kind"], trial["operation"]["path"], trial["reason"])
            elif failure := validate_edit(text, value, root, trial):
                report_failure("wrong", file, trial["kind"], json.dumps(trial["operation"]), failure)
    print(json.dumps({"misread": 0, "wrong": 0, "rejected": 0, **counts}))
    return 1 if counts["misread"] or counts["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())
