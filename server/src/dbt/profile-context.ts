import { UserError } from "../base/user-error.ts";
import { normalizeVariableName } from "../base/variable-name.ts";
import { defineFunction, str, type Value } from "../jinja/index.ts";
import type { DataMap } from "../project/api.ts";
import { BaseContext } from "../project/context/base-context.ts";
import type { Variables } from "./variables.ts";

/** Its message is appended to `"<field>" in <file> needs `, and includes no profile value. */
export class MissingValueError extends UserError {
  readonly unsetVariable: string | undefined;

  constructor(message: string, unsetVariable?: string) {
    super(message);
    this.unsetVariable = unsetVariable;
  }
}

/** The Jinja context of profiles.yml: `target` is undefined, and `env_var` may read secrets. */
export class ProfileContext extends BaseContext {
  constructor(env: Variables, vars: DataMap = {}) {
    super({ target: { name: "", type: "" }, env, vars, libraryDirectories: [] }, vars);
  }

  protected override findValue(name: string): Value | undefined {
    if (name === "target") return undefined;
    if (name !== "env_var") return super.findValue(name);
    return defineFunction(name, ["var", "default?"], ([variable = null, fallback]) => {
      return (
        this.setup.env[normalizeVariableName(str(variable))] ?? fallback ?? this.handleMissingEnvVar(str(variable))
      );
    });
  }

  override handleMissingEnvVar(name: string): Value {
    throw new MissingValueError(
      `the environment variable ${name}. Set it in the project's .env file or your shell.`,
      name,
    );
  }

  override handleMissingVar(name: string): Value {
    throw new MissingValueError(`the var ${name}. Pass it with --vars, or add a default value.`);
  }
}
