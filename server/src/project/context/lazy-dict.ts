import { Dict, equals, getAttribute, PyObject, type Value } from "../../jinja/index.ts";

const MATERIALIZING_METHODS = new Set(["update", "pop", "copy", "setdefault", "clear"]);

/** A dict whose values are computed on access, since templates read few of the keys that dbt provides. */
export class LazyDict extends PyObject {
  private readonly findValue: (key: string) => Value | undefined;
  private readonly listKeys: () => Iterable<string>;
  readonly typeName: string = "dict";
  private cachedValues: Map<string, Value | undefined> | undefined;
  /** All entries, set once a template mutates or iterates the dict. */
  private materialized: Dict | undefined;

  constructor(findValue: (key: string) => Value | undefined, listKeys: () => Iterable<string> = () => []) {
    super();
    this.findValue = findValue;
    this.listKeys = listKeys;
  }

  override getItem(key: Value): Value | undefined {
    const materializedValue = this.materialized?.get(key);
    if (this.materialized?.size() || typeof key !== "string") return materializedValue;
    const cached = this.cachedValues?.get(key);
    if (cached !== undefined) return cached;
    const value = this.findValue(key);
    // Only mutable values need a stable identity across reads.
    if (typeof value === "object" && value !== null)
      this.cachedValues = (this.cachedValues ?? new Map()).set(key, value);
    return value;
  }

  override getAttribute(name: string): Value | undefined {
    const value = this.getItem(name);
    return value === undefined && MATERIALIZING_METHODS.has(name) ? getAttribute(this.asDict(), name) : value;
  }

  override contains(key: Value): boolean {
    return this.getItem(key) !== undefined;
  }

  override isMapping(): boolean {
    return true;
  }

  override iterate(): readonly Value[] {
    return this.asDict().iterate();
  }

  override equals(other: Value): boolean {
    return other === this || (other instanceof Dict && equals(this.asDict(), other));
  }

  override repr(): string {
    return this.asDict().repr();
  }

  private asDict(): Dict {
    if (this.materialized) return this.materialized;
    const entries = [...this.listKeys()].map((key) => [key, this.getItem(key)] as const);
    this.materialized = new Dict(entries.filter((entry): entry is [string, Value] => entry[1] !== undefined));
    return this.materialized;
  }
}
