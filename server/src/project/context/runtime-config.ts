import { Dict, Module, type Value } from "../../jinja/index.ts";
import type { ProjectEnvironment } from "../environment.ts";
import { type Fields, toValue } from "../fields.ts";
import type { Package } from "../packages/package.ts";
import { UnknownValue } from "./errors.ts";

export type RuntimeConfigEnvironment = Pick<ProjectEnvironment, "root" | "packages" | "setup" | "quoting">;

/** A dbt Python object with only its commonly used attributes implemented. Others evaluate to `UnknownValue`. */
class PartialObject extends Module {
  constructor(name: string, attributes: Fields) {
    super(name, Object.fromEntries(Object.entries(attributes).map(([key, value]) => [key, toValue(value)])));
  }

  override getAttribute(name: string): Value {
    const value = super.getAttribute(name);
    return value === undefined
      ? new UnknownValue(`Only dbt can evaluate the attribute \`${name}\` of its ${this.name}.`)
      : value;
  }
}

function getProjectAttributes({ name, root, definition }: Package): Fields {
  return {
    project_name: name,
    project_root: root,
    version: definition.version,
    vars: new PartialObject("vars", { vars: definition.vars ?? {}, to_dict: () => toValue(definition.vars ?? {}) }),
  };
}

/** `adapter.config` and `ref.config`, through which packages read the project's settings. */
export function createRuntimeConfig({ root, packages, setup, quoting }: RuntimeConfigEnvironment): Value {
  return new PartialObject("runtime config", {
    ...getProjectAttributes(root),
    dependencies: new Dict(
      packages.projectPackages.map((pkg) => [pkg.name, new PartialObject("project", getProjectAttributes(pkg))]),
    ),
    cli_vars: setup.vars,
    credentials: new PartialObject("credentials", setup.target),
    profile_name: setup.target.profile_name,
    target_name: setup.target.name,
    threads: setup.target.threads,
    quoting,
  });
}
