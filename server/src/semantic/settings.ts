import manifest from "../../../package.json" with { type: "json" };

const declaredSettings = manifest.contributes.configuration.properties;

export type SettingName = keyof typeof declaredSettings;
type Default<Name extends SettingName> = (typeof declaredSettings)[Name]["default"];
export type SettingValue<Name extends SettingName> = Default<Name> extends never[] ? string[] : Default<Name>;

/** Setting values by full name. Names, types and defaults come from package.json. */
export class Settings {
  private readonly values: Readonly<Record<string, unknown>>;

  constructor(values: Readonly<Record<string, unknown>> = {}) {
    this.values = values;
  }

  get<Name extends SettingName>(name: Name): SettingValue<Name> {
    const fallback: unknown = declaredSettings[name].default;
    const value = this.values[name];
    const hasExpectedType =
      value !== null && typeof value === typeof fallback && Array.isArray(value) === Array.isArray(fallback);
    return (hasExpectedType ? value : fallback) as SettingValue<Name>;
  }

  with(overrides: Partial<Record<SettingName, unknown>>): Settings {
    const definedOverrides = Object.entries(overrides).filter(([, value]) => value !== undefined);
    return new Settings({ ...this.values, ...Object.fromEntries(definedOverrides) });
  }
}
