import { isVersionAtLeast } from "../../base/version.ts";
import type { Data, DataMap } from "../../project/api.ts";
import { isList, isMap, loadYaml } from "../../yaml/index.ts";
import type { DbtFlags } from "./dbt-flags.ts";

/** dbt's `warn_error` and `warn_error_options`: which warnings are errors. */
export class WarnErrorPolicy {
  private readonly flags: DbtFlags;
  private readonly parsedOptions: Data | undefined;
  private readonly options: DataMap;
  private readonly promotesAll: boolean;

  constructor(flags: DbtFlags) {
    const value = flags.get("warn_error_options");
    this.flags = flags;
    this.parsedOptions = typeof value === "string" ? loadYaml(value).value : value;
    this.options = isMap(this.parsedOptions) ? this.parsedOptions : {};
    this.promotesAll = flags.isEnabled("warn_error");
  }

  /** False if no warning is promoted to an error, so that callers can skip computing warnings. */
  get isActive(): boolean {
    const { errors } = this;
    return this.promotesAll || (isList(errors) ? errors.length > 0 : Boolean(errors));
  }

  /**
   * Precedence: the `event` name, then `Deprecations`, then `all`. At each level, `warn` and `silence` override
   * `error`.
   */
  isPromoted(event: string): boolean {
    if (this.promotesAll) return true;
    const { errors, warnings, options } = this;
    const isDeprecation = event.endsWith("Deprecation") && event !== "UpcomingReferenceDeprecation";
    for (const name of isDeprecation ? [event, "Deprecations"] : [event]) {
      if (includesName(warnings, name) || includesName(options.silence, name)) return false;
      if (includesName(errors, name)) return true;
    }
    return isAll(errors);
  }

  /** Returns the errors that dbt raises for these flags, including deprecation warnings that are promoted to errors. */
  findFlagErrors(dbtVersion: string | undefined): string[] {
    const { flags, options } = this;
    const errors = [this.validateOptions()];
    const addWarning = (event: string, firstVersion: string, message: string): void => {
      const isEmitted = !dbtVersion || isVersionAtLeast(dbtVersion, firstVersion);
      if (isEmitted && this.isPromoted(event)) errors.push(message + describePromotion(event));
    };
    if (Object.keys(flags.profileFlags).length > 0) {
      if (Object.keys(flags.projectFlags).length > 0)
        errors.push(
          "dbt rejects `config` in profiles.yml combined with `flags` in dbt_project.yml. Keep only `flags`.",
        );
      else
        addWarning(
          "ProjectFlagsMovedDeprecation",
          "1.8",
          "`config` in profiles.yml is deprecated: use `flags` in dbt_project.yml.",
        );
    }
    if ("include" in options || "exclude" in options)
      addWarning(
        "WEOIncludeExcludeDeprecation",
        "1.10",
        "`include` and `exclude` in warn_error_options are deprecated: use `error` and `warn`.",
      );
    return errors.filter((error) => error !== undefined);
  }

  private get errors(): Data | undefined {
    return this.options.error ?? this.options.include;
  }

  private get warnings(): Data | undefined {
    return this.options.warn ?? this.options.exclude;
  }

  private validateOptions(): string | undefined {
    const { errors, warnings, options, parsedOptions } = this;
    if (parsedOptions === undefined) return undefined;
    if (this.flags.get("warn_error") !== undefined)
      return "Both warn_error and warn_error_options are set, which dbt rejects. Remove one.";
    if (!isMap(parsedOptions)) return "warn_error_options must be a YAML mapping, such as '{error: all}'.";
    if (typeof errors === "string" && !isAll(errors))
      return `warn_error_options.error must be "all", "*" or a list of event names, not "${errors}".`;
    const allowsWarn = isAll(errors) || [errors, options.silence].some((list) => includesName(list, "Deprecations"));
    return isList(warnings) && warnings.length > 0 && !allowsWarn
      ? 'warn_error_options.warn needs error: all, or "Deprecations" under error or silence.'
      : undefined;
  }
}

/** Returns the suffix for the message of a warning that is promoted to an error. */
export function describePromotion(event: string): string {
  return ` warn_error makes ${event} an error.`;
}

function isAll(value: Data | undefined): boolean {
  return value === "all" || value === "*";
}

function includesName(list: Data | undefined, name: string): boolean {
  return isList(list) && list.includes(name);
}
