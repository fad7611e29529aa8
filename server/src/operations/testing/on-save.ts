import { isYamlFile } from "../../base/paths.ts";
import { scanBlocks } from "../../jinja/index.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import { isSqlModel } from "../../semantic/nodes.ts";
import type { Session } from "../../semantic/session.ts";
import { deduplicateNodes, getTestsForNode, isTest, type TestSelection } from "./catalog.ts";
import { getTestTargets } from "./drafts.ts";
import { getNodeFingerprint } from "./staleness.ts";

export interface SaveEvent {
  readonly file: string;
  /** The file's text at the last manual save. If undefined, the entire file counts as changed. */
  readonly before: string | undefined;
  readonly isOpen: boolean;
}

/** Decides which tests a save runs. */
export class SavePlanner {
  private readonly session: Session;
  /** Models saved since the editor started, by file: their tables may be older than their SQL. */
  private readonly savedModels = new Set<string>();

  constructor(session: Session) {
    this.session = session;
  }

  selectTests(project: Project, save: SaveEvent): TestSelection {
    const { file } = save;
    if (isYamlFile(file)) return this.selectWithSavedDrafts(project, this.findChangedTests(project, save));
    const nodes = project.getNodesInFile(file).filter((node) => node.enabled && node.file === file);
    const models = nodes.filter((node) => node.resourceType === "model");
    if (models.length === 0)
      return this.selectWithSavedDrafts(project, [...nodes.filter(isTest), ...findGenericTestUses(project, save)]);
    if (models.every(isSqlModel)) this.savedModels.add(file);
    return {
      tests: deduplicateNodes(models.flatMap((model) => getTestsForNode(project, model))),
      draftOf: models.map(({ id }) => id),
    };
  }

  private selectWithSavedDrafts(project: Project, tests: readonly ProjectNode[]): TestSelection {
    const targets = deduplicateNodes(tests.flatMap((test) => getTestTargets(project, test)));
    return {
      tests: deduplicateNodes(tests),
      draftOf: targets.filter(({ file }) => this.savedModels.has(file)).map(({ id }) => id),
    };
  }

  private findChangedTests(project: Project, { file, before, isOpen }: SaveEvent): ProjectNode[] {
    const getTestsInFile = (): ProjectNode[] =>
      project.getNodesInFile(file).filter((node) => isTest(node) && node.enabled && node.file === file);
    const currentText = project.readText(file);
    if (before === undefined) return getTestsInFile();
    if (before === currentText) return [];
    // A unit test's fingerprint covers its entire file, and a run on save skips unit tests anyway.
    const getFingerprint = (test: ProjectNode): string =>
      test.genericTest ? getNodeFingerprint(project, test.id) : "";
    const previousFingerprints = new Map<string, string>();
    this.session.workspace.setText(file, before);
    try {
      for (const test of getTestsInFile()) previousFingerprints.set(test.id, getFingerprint(test));
    } finally {
      this.session.workspace.setText(file, isOpen ? currentText : undefined);
    }
    return getTestsInFile().filter((test) => previousFingerprints.get(test.id) !== getFingerprint(test));
  }
}

/** Returns the uses of the generic tests that changed in `file`, or of all its generic tests if none of them changed. */
function findGenericTestUses(project: Project, { file, before = "" }: SaveEvent): ProjectNode[] {
  const text = project.readText(file) ?? "";
  const definitions = scanBlocks(text).blocks.flatMap(({ tag, name, start, end }) => {
    const testName = tag === "test" ? name.name : tag === "macro" ? /^(?:\w+__)?test_(\w+)$/.exec(name.name)?.[1] : "";
    return testName ? [{ testName, changed: !before.includes(text.slice(start, end)) }] : [];
  });
  const changed = definitions.filter((definition) => definition.changed);
  const names = new Set((changed.length > 0 ? changed : definitions).map(({ testName }) => testName));
  if (names.size === 0) return [];
  const callsChangedTest = (sql: string): boolean =>
    [...sql.matchAll(/\btest_(\w+)\s*\(/g)].some(([, name = ""]) => names.has(name));
  return project.listNodes().filter((node) => {
    if (node.resourceType !== "test") return false;
    return node.genericTest
      ? names.has(node.genericTest.testName)
      : callsChangedTest(project.readText(node.file) ?? "");
  });
}
