import { posix } from "node:path";
import { uniqueBy } from "../../base/collections.ts";
import { getRelativePath, isYamlFile } from "../../base/paths.ts";
import type { Location, Span } from "../../base/span.ts";
import { TimeSlicer } from "../../base/time-slicer.ts";
import type { Data, Project, ProjectNode, YamlLocation } from "../../project/api.ts";
import type { TestInfo, TestLens, TestOwner, TestQuery, TestRef } from "../../protocol/testing.ts";
import { resolveYamlLocation } from "../../semantic/locations.ts";
import { getDisplayName, getParents, isSqlModel } from "../../semantic/nodes.ts";
import { isList, isMap } from "../../yaml/index.ts";
import { getTestTargets } from "./drafts.ts";
import { computeDigest } from "./staleness.ts";

const FILE_START: Span = { start: 0, end: 0 };
const MAX_LABEL_LENGTH = 80;

export function isTest(node: ProjectNode): boolean {
  return node.resourceType === "test" || node.resourceType === "unit_test";
}

/** Returns the node under which `test` is listed. A singular test is its own owner. */
function getTestOwner(project: Project, test: ProjectNode): ProjectNode {
  if (test.genericTest) return project.findNode(test.genericTest.attachedTo) ?? test;
  return (test.resourceType === "unit_test" && getParents(project, test)[0]) || test;
}

export function createTestRef(project: Project, test: ProjectNode): TestRef {
  return { id: test.id, ownerId: getTestOwner(project, test).id };
}

function getOwnedTests(project: Project, owner: ProjectNode): readonly ProjectNode[] {
  if (isTest(owner)) return owner.enabled ? [owner] : [];
  return project.getTests(owner).filter((test) => getTestOwner(project, test).id === owner.id);
}

/** Returns the tests that `dbt test --select` selects for `node`, including its children's relationships tests. */
export function getTestsForNode(project: Project, node: ProjectNode): ProjectNode[] {
  if (isTest(node)) return [node];
  return deduplicateNodes([...project.getTests(node), ...project.getChildren(node).filter(isTest)]);
}

export function deduplicateNodes(nodes: readonly ProjectNode[]): ProjectNode[] {
  return uniqueBy(nodes, ({ id }) => id);
}

export interface TestSelection {
  readonly tests: readonly ProjectNode[];
  /** IDs of the requested models. A draft run uses their drafts, also in their children's tests. */
  readonly draftOf: readonly string[];
}

export function createTestSelection(nodes: readonly ProjectNode[]): TestSelection {
  const models = nodes.filter((node) => node.resourceType === "model");
  return { tests: deduplicateNodes(nodes.filter(isTest)), draftOf: models.map(({ id }) => id) };
}

export async function findTests(project: Project, query: TestQuery): Promise<TestSelection> {
  const resolveNodes = (ids: readonly string[] = []): ProjectNode[] => ids.flatMap((id) => project.findNode(id) ?? []);
  const selections = [...(query.selector?.trim() ? [{ select: [query.selector] }] : []), ...(query.all ? [{}] : [])];
  const { selectNodes } = await import("../../project/selection/select.ts");
  const selected = selections.flatMap((selection) => selectNodes(project, selection));
  const nodesWithTests = resolveNodes(query.nodes).flatMap((node) => [node, ...getTestsForNode(project, node)]);
  return createTestSelection([...resolveNodes(query.tests).filter(isTest), ...nodesWithTests, ...selected]);
}

export type TestOwnerEntry = Omit<TestOwner, "uri"> & { readonly file: string };

export async function listOwners(project: Project): Promise<TestOwnerEntry[]> {
  const timeSlicer = new TimeSlicer();
  const groups = new Map<string, { owner: ProjectNode; tests: ProjectNode[] }>();
  for (const test of project.listNodes().filter(isTest)) {
    const owner = getTestOwner(project, test);
    const group = groups.get(owner.id) ?? { owner, tests: [] };
    groups.set(owner.id, group);
    group.tests.push(test);
  }
  const textDigests = new Map<string, string>();
  const getFileDigest = (file: string): string => {
    const fileDigest = textDigests.get(file) ?? computeDigest(project.readText(file) ?? "");
    textDigests.set(file, fileDigest);
    return fileDigest;
  };
  const owners: TestOwnerEntry[] = [];
  for (const { owner, tests } of groups.values()) {
    if (timeSlicer.isSliceExpired) await timeSlicer.pause();
    const directories = posix.dirname(getRelativePath(project.root, owner.file)).split("/");
    owners.push({
      id: owner.id,
      name: getDisplayName(owner),
      kind: owner.resourceType,
      directories: directories.filter((directory) => directory !== "."),
      file: owner.file,
      tags: [...new Set(tests.flatMap((test) => test.tags))],
      fingerprint: computeDigest(
        tests.map(({ id, tags, file }) => [id, tags, isYamlFile(file) ? getFileDigest(file) : file]),
      ),
    });
  }
  return owners;
}

export type TestEntry = Omit<TestInfo, "location"> & { readonly location: Location };

export async function listTests(project: Project, ownerIds: readonly string[]): Promise<TestEntry[]> {
  const timeSlicer = new TimeSlicer();
  const getOwnerFile = (owner: ProjectNode): string => owner.yamlLocation?.file ?? owner.file;
  // Sorted by file, so that each file is parsed once.
  const owners = ownerIds
    .flatMap((id) => project.findNode(id) ?? [])
    .sort((a, b) => (getOwnerFile(a) < getOwnerFile(b) ? -1 : 1));
  const entries: TestEntry[] = [];
  for (const owner of owners) {
    if (timeSlicer.isSliceExpired) await timeSlicer.pause();
    for (const test of getOwnedTests(project, owner)) {
      entries.push({
        id: test.id,
        name: test.name,
        ownerId: owner.id,
        label: formatTestLabel(test),
        column: test.genericTest?.columnName,
        tags: test.tags,
        location: {
          file: test.file,
          span: isYamlFile(test.file) ? getEntrySpan(project, test.yamlLocation) : FILE_START,
        },
      });
    }
  }
  return entries;
}

/** Returns the test's custom name, or else its macro name with the arguments that distinguish it from its siblings. */
function formatTestLabel({ genericTest, name, config }: ProjectNode): string {
  if (!genericTest || !name.includes(`${genericTest.testName}_`)) return name;
  const { model: _model, column_name: _column, ...otherArguments } = genericTest.arguments;
  const details = Object.values(otherArguments).map(formatArgument);
  if (config.where) details.push(`where ${config.where}`);
  const label = details.length > 0 ? `${genericTest.testName}: ${details.join("; ")}` : genericTest.testName;
  const line = [...label.replace(/\s+/g, " ")];
  return line.length > MAX_LABEL_LENGTH ? `${line.slice(0, MAX_LABEL_LENGTH - 1).join("")}…` : line.join("");
}

function formatArgument(value: Data | undefined): string {
  if (isList(value)) return value.map(formatArgument).join(", ");
  return isMap(value) ? JSON.stringify(value) : String(value);
}

function getEntrySpan(project: Project, yamlLocation: YamlLocation | undefined): Span {
  return yamlLocation ? resolveYamlLocation(project, yamlLocation).span : FILE_START;
}

export type TestLensEntry = Omit<TestLens, "range"> & { readonly span: Span };

/** Returns one lens per node that has tests, and one per test entry. Versions and aliases share an entry and its lens. */
export function listLenses(project: Project, file: string): TestLensEntry[] {
  const groups = new Map<string, { span: Span; kind: TestLensEntry["kind"]; tests: ProjectNode[] }>();
  for (const node of project.getNodesInFile(file)) {
    const isEntry = isYamlFile(file);
    if (!node.enabled || (isEntry ? node.yamlLocation?.file : node.file) !== file) continue;
    const tests = isTest(node) ? [node] : project.getTests(node);
    if (tests.length === 0) continue;
    const span = isEntry ? getEntrySpan(project, node.yamlLocation) : FILE_START;
    const kind = isEntry && isTest(node) ? "test" : "node";
    const group = groups.get(`${kind} ${span.start}`) ?? { span, kind, tests: [] };
    groups.set(`${kind} ${span.start}`, group);
    group.tests.push(...tests);
  }
  return [...groups.values()].map(({ span, kind, tests }) => ({
    span,
    kind,
    tests: deduplicateNodes(tests).map((test) => createTestRef(project, test)),
    canDraft: tests.some((test) => test.resourceType === "test" && getTestTargets(project, test).some(isSqlModel)),
  }));
}
