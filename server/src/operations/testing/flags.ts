import { parseArgs } from "node:util";
import type { Project } from "../../project/api.ts";
import type { Session } from "../../semantic/session.ts";
import { DbtFlags } from "../../semantic/validation/dbt-flags.ts";
import { WarnErrorPolicy } from "../../semantic/validation/warn-error.ts";

/** The dbt flags that affect tests. Precedence: arguments, then the environment, then dbt_project.yml. */
export interface TestFlags {
  readonly warnError: boolean;
  readonly storeFailures: boolean;
  readonly usesSqlHeader: boolean;
  readonly defers: boolean;
  /** The first argument that is not in `SUPPORTED_ARGUMENTS`. */
  readonly unknownArgument: string | undefined;
}

const FLAG = { type: "boolean" } as const;
const VALUE = { type: "string" } as const;

/** The arguments that the native runner implements, and those that cannot affect a test result. */
const SUPPORTED_ARGUMENTS = {
  "warn-error": FLAG,
  "warn-error-options": VALUE,
  "store-failures": FLAG,
  defer: FLAG,
  "no-defer": FLAG,
  "favor-state": FLAG,
  state: VALUE,
  "defer-state": VALUE,
  threads: VALUE,
  "indirect-selection": VALUE,
  "log-level": VALUE,
  "log-path": VALUE,
  "target-path": VALUE,
  "fail-fast": { ...FLAG, short: "x" },
  debug: { ...FLAG, short: "d" },
  "no-partial-parse": FLAG,
  "no-use-colors": FLAG,
  "no-version-check": FLAG,
  "no-write-json": FLAG,
};

export function resolveTestFlags(project: Project, args: readonly string[], session: Session): TestFlags {
  const { values, tokens } = parseArgs({ args: [...args], options: SUPPORTED_ARGUMENTS, strict: false, tokens: true });
  const flags = new DbtFlags(session, project, values);
  const unknown = tokens.find((token) => token.kind === "option" && !Object.hasOwn(SUPPORTED_ARGUMENTS, token.name));
  return {
    warnError: new WarnErrorPolicy(flags).isPromoted("LogTestResult"),
    storeFailures: flags.isEnabled("store_failures"),
    usesSqlHeader: flags.isEnabled("require_sql_header_in_test_configs"),
    defers: flags.isEnabled("defer") && !values["no-defer"],
    unknownArgument: unknown?.kind === "option" ? unknown.rawName : undefined,
  };
}
