import * as vscode from "vscode";
import {
  type TestInfo,
  type TestOwner,
  type TestRef,
  testOwnersRequest,
  testsOfOwnersRequest,
} from "../../../server/src/protocol/testing.ts";
import type { App } from "../app.ts";
import { getDirectoryRows } from "./directory-rows.ts";

interface OwnerEntry {
  readonly item: vscode.TestItem;
  owner: TestOwner;
  /** Undefined until the tests are loaded on demand. */
  tests?: readonly TestInfo[];
}

/**
 * The test items of one project: directories, models, columns and tests. Each model's tests are loaded lazily.
 * Labels have no icons, because the Test Results panel would print them literally, as in `$(table)`.
 */
export class ProjectTree {
  private readonly app: App;
  private readonly controller: vscode.TestController;
  readonly uri: string;
  readonly root: vscode.TestItem;
  private readonly owners = new Map<string, OwnerEntry>();
  private readonly testItems = new Map<string, vscode.TestItem>();
  private readonly ownersByItem = new WeakMap<vscode.TestItem, OwnerEntry>();
  private readonly testsByItem = new WeakMap<vscode.TestItem, TestRef>();
  private batch: { readonly ids: Set<string>; readonly done: Promise<void> } | undefined;
  private hasLoadedOwners = false;

  constructor(app: App, controller: vscode.TestController, uri: string, name: string) {
    this.app = app;
    this.controller = controller;
    this.uri = uri;
    this.root = controller.createTestItem(uri, name, vscode.Uri.parse(uri));
    this.root.canResolveChildren = true;
  }

  /** Returns the item of the test, or of the node that owns tests, with this `id`. */
  getItem(id: string): vscode.TestItem | undefined {
    return this.testItems.get(id) ?? this.owners.get(id)?.item;
  }

  getTest(item: vscode.TestItem): TestRef | undefined {
    return this.testsByItem.get(item);
  }

  /** Whether `item` is a model, or another owner, whose tests have not been fetched. */
  isUnloadedOwner(item: vscode.TestItem): boolean {
    const entry = this.ownersByItem.get(item);
    return entry !== undefined && !entry.tests;
  }

  async expand(item: vscode.TestItem): Promise<void> {
    const entry = this.ownersByItem.get(item);
    if (item === this.root) await this.loadOwners();
    else if (entry && !entry.tests) await this.loadTests([entry.owner.id]);
  }

  /** Reloads only the items that are already loaded. */
  async refresh(): Promise<void> {
    if (this.hasLoadedOwners) await this.loadOwners();
  }

  /** Creates the missing items of `tests`. With `forceReload`, also updates the locations of existing items. */
  async ensureItems(tests: readonly TestRef[], forceReload = false): Promise<void> {
    if (tests.some(({ ownerId }) => !this.owners.has(ownerId))) await this.loadOwners();
    await this.loadTests(
      tests.filter(({ id }) => forceReload || !this.testItems.has(id)).map(({ ownerId }) => ownerId),
    );
  }

  async collectTests(items: readonly vscode.TestItem[], excluded: ReadonlySet<vscode.TestItem>): Promise<TestRef[]> {
    const collectSubtree = (item: vscode.TestItem): vscode.TestItem[] =>
      excluded.has(item) ? [] : [item, ...[...item.children].flatMap(([, child]) => collectSubtree(child))];
    await this.loadOwners();
    const entries = items.flatMap(collectSubtree).flatMap((item) => this.ownersByItem.get(item) ?? []);
    await this.loadTests(entries.filter(({ tests }) => !tests).map(({ owner }) => owner.id));
    return [...new Set(items.flatMap(collectSubtree))].flatMap((item) => this.testsByItem.get(item) ?? []);
  }

  private async loadOwners(): Promise<void> {
    const owners = await this.app.request(testOwnersRequest, { uri: this.uri });
    this.hasLoadedOwners = true;
    const getLocationKey = ({ id, uri }: TestOwner): string => `${id} ${uri}`;
    const locationKeys = new Set(owners.map(getLocationKey));
    for (const entry of this.owners.values())
      if (!locationKeys.has(getLocationKey(entry.owner))) this.removeOwner(entry);
    const changed: string[] = [];
    for (const owner of owners) {
      const existing = this.owners.get(owner.id);
      if (existing?.owner.fingerprint === owner.fingerprint) continue;
      const entry = existing ?? this.addOwner(owner);
      entry.owner = owner;
      entry.item.tags = createTestTags(owner);
      if (entry.tests) changed.push(owner.id);
    }
    await this.loadTests(changed);
  }

  private addOwner(owner: TestOwner): OwnerEntry {
    let parent = this.root;
    for (const { label, path } of getDirectoryRows(owner.directories)) {
      const uri = vscode.Uri.joinPath(vscode.Uri.parse(this.uri), path);
      parent = this.getOrCreateChild(parent, `folder ${label}`, label, uri, `0 ${label}`);
    }
    const item = this.getOrCreateChild(parent, owner.id, owner.name, vscode.Uri.parse(owner.uri), `1 ${owner.name}`);
    if (/\.(sql|py)$/i.test(owner.uri)) item.range = new vscode.Range(0, 0, 0, 0);
    item.canResolveChildren = owner.kind !== "test";
    const entry = { item, owner };
    this.owners.set(owner.id, entry);
    this.ownersByItem.set(item, entry);
    if (owner.kind === "test") this.registerTest(item, { id: owner.id, ownerId: owner.id });
    return entry;
  }

  private removeOwner({ item, owner, tests = [] }: OwnerEntry): void {
    this.owners.delete(owner.id);
    for (const { id } of [owner, ...tests]) this.testItems.delete(id);
    this.detachItem(item, this.root);
  }

  /** Removes `item`, and any parents below `ancestor` that become empty. */
  private detachItem(item: vscode.TestItem, ancestor: vscode.TestItem): void {
    const { parent } = item;
    parent?.children.delete(item.id);
    if (parent && parent !== ancestor && parent.children.size === 0) this.detachItem(parent, ancestor);
  }

  /** Batches calls from one event-loop tick into one request, because filtering by tag expands every model. */
  private loadTests(ownerIds: readonly string[]): Promise<void> {
    if (ownerIds.length === 0) return Promise.resolve();
    const ids = this.batch?.ids ?? new Set<string>();
    for (const id of ownerIds) ids.add(id);
    this.batch ??= { ids, done: new Promise((resolve) => setImmediate(resolve)).then(() => this.fetchTests(ids)) };
    return this.batch.done;
  }

  private async fetchTests(ownerIds: ReadonlySet<string>): Promise<void> {
    this.batch = undefined;
    const byOwner = new Map([...ownerIds].map((id): [string, TestInfo[]] => [id, []]));
    for (const test of await this.app.request(testsOfOwnersRequest, { uri: this.uri, owners: [...ownerIds] })) {
      byOwner.get(test.ownerId)?.push(test);
    }
    for (const [id, tests] of byOwner) {
      const entry = this.owners.get(id);
      if (entry && entry.owner.kind !== "test") this.updateTestItems(entry, tests);
      if (entry) entry.tests = tests;
    }
  }

  private updateTestItems(
    { item: ownerItem, tests: previousTests = [] }: OwnerEntry,
    tests: readonly TestInfo[],
  ): void {
    const getLocationKey = ({ id, location }: TestInfo): string => `${id} ${location.uri}`;
    const locationKeys = new Set(tests.map(getLocationKey));
    for (const test of previousTests) {
      const item = this.testItems.get(test.id);
      if (!item || locationKeys.has(getLocationKey(test))) continue;
      this.testItems.delete(test.id);
      this.detachItem(item, ownerItem);
    }
    for (const test of tests) {
      const { uri, range } = this.app.client.protocol2CodeConverter.asLocation(test.location);
      const { column } = test;
      const parent = column ? this.getOrCreateChild(ownerItem, `column ${column}`, column, uri) : ownerItem;
      const item = this.getOrCreateChild(parent, test.id, test.label, uri);
      item.label = test.label;
      item.range = range;
      item.tags = createTestTags(test);
      item.sortText = `${range.start.line}`.padStart(7, "0") + `${range.start.character}`.padStart(5, "0");
      if (column && parent.children.size === 1) parent.sortText = item.sortText;
      this.registerTest(item, test);
    }
  }

  private registerTest(item: vscode.TestItem, { id, ownerId }: TestRef): void {
    this.testItems.set(id, item);
    this.testsByItem.set(item, { id, ownerId });
  }

  private getOrCreateChild(
    parent: vscode.TestItem,
    id: string,
    label: string,
    uri: vscode.Uri,
    order?: string,
  ): vscode.TestItem {
    const existing = parent.children.get(id);
    if (existing) return existing;
    const item = this.controller.createTestItem(id, label, uri);
    item.sortText = order;
    parent.children.add(item);
    return item;
  }
}

function createTestTags({ tags }: { readonly tags: readonly string[] }): vscode.TestTag[] {
  return tags.map((tag) => new vscode.TestTag(tag));
}
