import { UserError } from "../../base/user-error.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import type { DocumentationChange, FieldValue } from "../../protocol/documentation.ts";
import { isSameType } from "../../sql/type-comparison.ts";
import { isMutableMap, type MutableYamlMap, type MutableYamlValue } from "../../yaml/edit/index.ts";
import { getYamlList, getYamlString, getYamlValue, type YamlValue } from "../../yaml/index.ts";
import { getProjectDialect, isContractEnforced } from "../nodes.ts";
import type { Conventions } from "./conventions.ts";
import { createNamedEntry, getOrCreateList, getOrCreateMap, removeIfEmpty, setKey, setValue } from "./draft-keys.ts";
import { getDirectTags, getEntryConfig, getEntryName, getEntryTags, type NodeEntry } from "./node-entry.ts";
import { getReportedType } from "./reported-columns.ts";
import { computeTestKeys, findTestsKey, isSameTest, writeTest } from "./test-items.ts";

/** A `DocumentationChange` without its `nodeId`. */
export type EntryChange = WithoutNode<DocumentationChange>;
type WithoutNode<Change> = Change extends unknown ? Omit<Change, "nodeId"> : never;

type TestChange = Extract<EntryChange, { kind: "addTest" | "editTest" | "removeTest" }>;

/** The item keys of each test list at its first modification, so that they stay valid across several changes. */
const testKeys = new WeakMap<MutableYamlValue[], string[]>();

/**
 * Applies documentation changes to one mutable YAML entry. Throws a `UserError` for a change that cannot be applied.
 */
export class EntryEditor {
  private readonly project: Project;
  readonly entry: NodeEntry;
  private readonly conventions: Conventions;
  /** Absent for a node that is being generated. */
  private readonly node: ProjectNode | undefined;
  private readonly order: readonly string[];
  private entryTestsKey: string | undefined;

  constructor(project: Project, entry: NodeEntry, conventions: Conventions, node?: ProjectNode) {
    this.project = project;
    this.entry = entry;
    this.conventions = conventions;
    this.node = node;
    this.order = conventions.keyOrder;
  }

  apply(change: EntryChange): void {
    const { column } = change;
    if (column !== undefined && this.node?.resourceType === "test")
      throw new UserError(`Cannot edit column ${column}: ${this.node.name} is a test and has no columns.`);
    if (change.kind === "addColumn") this.getOrCreateColumn(change.column, change.quote);
    else if (change.kind === "removeColumn") {
      const existing = this.entry.findColumn(change.column);
      if (existing) this.entry.removeColumn(existing);
    } else if (change.kind === "set") this.setField(change, column);
    else {
      const resolveColumn = (name: string): MutableYamlMap | undefined =>
        change.kind === "removeTest" ? this.entry.findColumn(name) : this.getOrCreateColumn(name);
      const mapping = column === undefined ? this.entry.getPropertyMapping("tests") : resolveColumn(column);
      if (mapping) this.changeTests(mapping, change);
    }
  }

  private getOrCreateColumn(name: string, quote = false): MutableYamlMap {
    if (name.trim() === "") throw new UserError("The column name must not be empty.");
    const existing = this.entry.findColumn(name, { exactly: quote });
    // In a case-sensitive dialect, quoted `"Amount"` and `amount` are different columns.
    const isDistinct =
      existing?.quote === true && getEntryName(existing) !== name && getProjectDialect(this.project).caseSensitive;
    if (existing && !isDistinct) return existing;
    const column = Object.assign(createNamedEntry(name), quote ? { quote } : {});
    const forEveryVersion = this.entry
      .getOtherVersions()
      .every((other) => this.getVersionColumnType(other, name) !== undefined);
    this.entry.addColumn(column, { forEveryVersion });
    return column;
  }

  private getVersionColumnType(version: MutableYamlMap, column: string): string | undefined {
    return getReportedType(this.project, getEntryName(this.entry.main), getYamlString(version, "v") ?? "", column);
  }

  private setField(change: FieldValue, columnName: string | undefined): void {
    if (change.field === "contractEnforced") this.setContract(change.value);
    else if (change.field === "dataType") this.setType(columnName ?? "", change.value);
    else {
      const mapping =
        columnName === undefined ? this.entry.getPropertyMapping(change.field) : this.getOrCreateColumn(columnName);
      // The editor displays only well-formed constraints, so saving its list would delete the others.
      if (change.field === "constraints" && ![mapping.constraints ?? []].flat().every(isMutableMap)) {
        throw new UserError("Each constraint needs a `type:`. Fix `constraints` in the YAML file first.");
      }
      if (change.field === "tags") this.setTags(mapping, change.value, columnName !== undefined);
      else this.setOrRemoveKey(mapping, change.field, change.value);
    }
  }

  /** Removes `key` if `value` is empty. An existing key that is already empty is preserved. */
  private setOrRemoveKey(mapping: MutableYamlMap, key: string, value: string | readonly YamlValue[]): void {
    const old = mapping[key];
    if (value.length === 0) {
      if (getYamlString(mapping, key) || getYamlList(mapping, key).length > 0) delete mapping[key];
    } else if (typeof old === "object" || String(old ?? "") !== value) setValue(mapping, key, value, this.order);
  }

  /** The column stays shared between versions only if the warehouse reported `type` for all of them. */
  private setType(name: string, type: string): void {
    const column = this.getOrCreateColumn(name);
    if ((getYamlString(column, "data_type") ?? "") === type) return;
    const { dialect } = this.project.adapter;
    const matchesAllVersions = this.entry.getVersionsSharingColumn(column).every((other) => {
      const reported = this.getVersionColumnType(other, name);
      return reported !== undefined && isSameType(dialect, reported, type);
    });
    this.setOrRemoveKey(matchesAllVersions ? column : this.entry.copyColumnToVersion(column), "data_type", type);
  }

  private setTags(mapping: MutableYamlMap, tags: readonly string[], isColumn: boolean): void {
    const old = getEntryTags(mapping);
    const nests = this.conventions.nestsTags || !(isColumn || this.node?.resourceType === "source");
    const isFlat = getEntryConfig(mapping)?.tags === undefined && (mapping.tags !== undefined || !nests);
    const config = getOrCreateMap(mapping, "config", this.order);
    for (const container of [mapping, config]) {
      const added = container === (isFlat ? mapping : config) ? tags.filter((tag) => !old.includes(tag)) : [];
      const retained = getDirectTags(container).filter((tag) => tags.includes(tag));
      if (added.length === 0 && retained.length === getDirectTags(container).length) continue;
      if (getDirectTags(container).length < [container.tags ?? []].flat().length) {
        throw new UserError("Each tag must be a scalar. Fix `tags` in the YAML file first.");
      }
      if (retained.length + added.length === 0) delete container.tags;
      else setKey(container, "tags", [...retained, ...new Set(added)], container === mapping ? this.order : undefined);
    }
    removeIfEmpty(mapping, "config");
  }

  private setContract(enforced: boolean): void {
    const { node } = this;
    if (node?.resourceType !== "model") throw new UserError("Cannot set `contract`: only models support contracts.");
    const mapping = this.entry.getPropertyMapping("contract");
    const declaredValue = getYamlValue(mapping, ["config", "contract", "enforced"]);
    if (declaredValue === undefined && isContractEnforced(node) === enforced) return;
    if (/\bconfig\s*\(.*?\bcontract["']?\s*[=:]\s*\{/s.test(this.project.readText(node.file) ?? "")) {
      throw new UserError(`${node.name} sets its contract in \`config()\`, which overrides YAML. Change it there.`);
    }
    getOrCreateMap(getOrCreateMap(mapping, "config", this.order), "contract").enforced = enforced;
  }

  private changeTests(mapping: MutableYamlMap, change: TestChange): void {
    const existingKey = findTestsKey(mapping);
    if (change.kind === "removeTest" && getYamlList(mapping, existingKey ?? "").length === 0) return;
    const key = existingKey ?? this.getEntryTestsKey();
    const items = getOrCreateList(mapping, key, this.order);
    const keys = testKeys.get(items) ?? computeTestKeys(items);
    testKeys.set(items, keys);
    const index = change.kind === "addTest" ? -1 : keys.indexOf(change.key);
    if (change.kind === "removeTest") {
      if (index >= 0) for (const list of [items, keys]) list.splice(index, 1);
      // A version keeps its empty list, because without one it would inherit the model's tests.
      if (mapping !== this.entry.version) removeIfEmpty(mapping, key);
      return;
    }
    if (change.test.name.trim() === "") throw new UserError("The test name must not be empty.");
    const createItem = (): MutableYamlValue => writeTest(change.test, items[index], this.conventions.nestsArguments);
    if (index >= 0) {
      if (!isSameTest(items[index] ?? null, change.test)) items[index] = createItem();
    } else if (!items.some((item) => isSameTest(item, change.test))) {
      if (change.kind === "editTest") {
        throw new UserError(`The ${change.test.name} test was modified concurrently in the YAML file. Edit it again.`);
      }
      items.push(createItem());
    }
  }

  private getEntryTestsKey(): string {
    this.entryTestsKey ??=
      [this.entry.main, ...this.entry.getColumns()].map(findTestsKey).find(Boolean) ?? this.conventions.testsKey;
    return this.entryTestsKey;
  }
}
