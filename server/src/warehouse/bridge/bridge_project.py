"""Loads the user's dbt adapter with the project's connection settings, without parsing any of its nodes."""

import os
import tempfile
from pathlib import Path

import jinja2
import yaml

REQUEST_MACRO = "{% macro plumbline_call(request) %}TEMPLATE{{ return(response) }}{% endmacro %}"
# The keys of dbt_project.yml that affect a connection or the query comment.
COPIED_KEYS = ("name", "query-comment")
# These flags control the parsing of nodes, and could fail a project that has none.
PARSER_FLAGS = ("warn_error", "warn_error_options", "use_v2_parser", "v2_parser")


def load_adapter(options):
    """Parses a stub project with the user's profile, so the cost is independent of the model count."""
    from dbt.adapters.factory import get_adapter_by_type
    from dbt.cli.main import dbtRunner

    project_directory = Path.cwd()
    with tempfile.TemporaryDirectory(prefix="plumbline-bridge-") as stub:
        write_stub_project(project_directory, Path(stub), options)
        result = dbtRunner().invoke(
            ["parse", "--project-dir", stub, "--profiles-dir", options["profilesDir"], "--target", options["target"]]
            + ["--vars", yaml.safe_dump(options["vars"]), "--target-path", stub, "--log-path", stub]
            + ["--log-level", "none", "--log-level-file", "none", "--no-write-json", "--no-partial-parse"]
            + ["--no-send-anonymous-usage-stats"]
        )
        os.chdir(project_directory)
    if not result.success:
        raise result.exception or RuntimeError("dbt could not read the profile.")
    return get_adapter_by_type(options["type"])


def write_stub_project(project_directory, stub_directory, options):
    config = read_project_config(project_directory)
    stub_config = {"name": "plumbline", "config-version": 2, "profile": options["profile"]}
    stub_config.update({key: config[key] for key in COPIED_KEYS if key in config})
    if config.get("flags"):
        stub_config["flags"] = {key: value for key, value in config["flags"].items() if key not in PARSER_FLAGS}
    write_file(stub_directory / "dbt_project.yml", dump_yaml(stub_config))
    macro = REQUEST_MACRO.replace("TEMPLATE", options["template"])
    write_file(stub_directory / "macros/plumbline_call.sql", macro.encode())
    if (project_directory / "vars.yml").is_file():
        write_file(stub_directory / "vars.yml", (project_directory / "vars.yml").read_bytes())

    comment = config.get("query-comment")
    template = str(comment.get("comment") if isinstance(comment, dict) else comment)
    # Only a query comment with a call expression needs macros, which take seconds to parse in large packages.
    if "(" in template:
        copy_macros(project_directory, config, stub_directory, options["vars"])
        copy_package_macros(project_directory, config, stub_directory, options["vars"])


def copy_package_macros(project_directory, config, stub_directory, variables):
    install_directory = project_directory / render_path(config.get("packages-install-path", "dbt_packages"), variables)
    packages = []
    for config_file in sorted(install_directory.glob("*/dbt_project.yml")):
        package_config = read_project_config(config_file.parent)
        package_stub = stub_directory / "dbt_packages" / config_file.parent.name
        write_file(package_stub / "dbt_project.yml", dump_yaml({"name": package_config["name"], "config-version": 2}))
        copy_macros(config_file.parent, package_config, package_stub, variables)
        packages.append({"local": str(package_stub)})
    if packages:
        write_file(stub_directory / "packages.yml", dump_yaml({"packages": packages}))


def copy_macros(source_directory, config, stub_directory, variables):
    for index, macro_path in enumerate(config.get("macro-paths") or ["macros"]):
        macro_directory = source_directory / render_path(macro_path, variables)
        for file in macro_directory.rglob("*.sql*"):
            if file.is_file():
                write_file(
                    stub_directory / "macros" / str(index) / file.relative_to(macro_directory), file.read_bytes()
                )


def render_path(template, variables):
    return jinja2.Template(template).render(
        env_var=os.environ.get, var=lambda name, default=None: variables.get(name, default)
    )


def read_project_config(directory):
    with open(directory / "dbt_project.yml", "rb") as file:
        return yaml.safe_load(file) or {}


def dump_yaml(value):
    return yaml.safe_dump(value, encoding="utf-8", sort_keys=False)


def write_file(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
