import { createHash } from "node:crypto";
import { isInside } from "../../base/paths.ts";
import { TimeSlicer } from "../../base/time-slicer.ts";
import type { CompiledSql, Project, ProjectNode } from "../../project/api.ts";
import { getNodesRead } from "../../semantic/nodes.ts";
import type { Session } from "../../semantic/session.ts";

/** The fingerprint of each node that a test result depends on, by node ID. */
export type InputFingerprints = ReadonlyMap<string, string>;

export function computeDigest(value: unknown): string {
  return createHash("sha1").update(JSON.stringify(value)).digest("base64");
}

const sqlDigests = new WeakMap<CompiledSql, string>();

/** Caches node fingerprints for one project revision. A fingerprint covers every input that affects the node's behavior. */
class FingerprintCache {
  private readonly project: Project;
  private readonly fingerprintsById = new Map<string, string>();
  private readonly setupDigest: string;
  private sharedCodeDigest: string | undefined;

  constructor(project: Project) {
    this.project = project;
    const { definition, setup } = project;
    this.setupDigest = computeDigest([setup.target, setup.vars, definition.flags, definition["on-run-start"]]);
  }

  getFingerprint(id: string): string {
    const fingerprint = this.fingerprintsById.get(id) ?? this.computeFingerprint(this.project.findNode(id));
    this.fingerprintsById.set(id, fingerprint);
    return fingerprint;
  }

  private computeFingerprint(node: ProjectNode | undefined): string {
    if (!node?.enabled) return "gone";
    const { tags: _tags, meta: _meta, ...config } = node.config;
    return computeDigest([
      this.setupDigest,
      config,
      node.relation?.sql,
      node.genericTest?.arguments,
      this.getCodeInputs(node),
    ]);
  }

  private getCodeInputs(node: ProjectNode): unknown {
    if (node.resourceType === "source") return null;
    const text = node.genericTest ? null : this.project.readText(node.file);
    if (node.resourceType === "seed") return text;
    const compiled = node.resourceType === "unit_test" ? undefined : this.project.compile(node);
    // A node that did not compile, or has an unevaluated branch, may depend on any macro.
    if (compiled?.status !== "compiled") return [text, this.getSharedCodeDigest()];
    const sql = sqlDigests.get(compiled) ?? computeDigest(compiled.sql);
    sqlDigests.set(compiled, sql);
    return node.config.materialized === "incremental" ? [sql, text, this.getSharedCodeDigest()] : sql;
  }

  private getSharedCodeDigest(): string {
    const { project } = this;
    const tests = project.paths.test.flatMap((directory) => [`${directory}/generic`, `${directory}/fixtures`]);
    const directories = [...project.paths.macro, ...tests];
    this.sharedCodeDigest ??= computeDigest([
      project.definition.vars,
      project
        .listFiles()
        .flatMap((file) => (directories.some((directory) => isInside(directory, file)) ? project.readText(file) : [])),
    ]);
    return this.sharedCodeDigest;
  }
}

function createFingerprintCache(project: Project): FingerprintCache {
  return new FingerprintCache(project);
}

export function getNodeFingerprint(project: Project, id: string): string {
  return project.getRevisionCache(createFingerprintCache).getFingerprint(id);
}

/** Returns the fingerprints of `test`, its inputs, and the inputs of the `inlined` models. */
export function getInputFingerprints(
  project: Project,
  test: ProjectNode,
  inlined: readonly ProjectNode[] = [],
): InputFingerprints {
  return new Map(
    [test, ...getNodesRead(project, test, inlined)].map(({ id }) => [id, getNodeFingerprint(project, id)]),
  );
}

/** Records the input fingerprints of each test result, to detect when it becomes outdated. */
export class TestResultTracker {
  private readonly session: Session;
  private readonly byRoot = new Map<string, Map<string, Set<InputFingerprints>>>();
  private lastScanId = 0;

  constructor(session: Session) {
    this.session = session;
  }

  isCurrent(root: string, fingerprints: InputFingerprints): boolean {
    const project = this.session.workspace.findProject(`${root}/dbt_project.yml`);
    return (
      project !== undefined &&
      [...fingerprints].every(([id, fingerprint]) => getNodeFingerprint(project, id) === fingerprint)
    );
  }

  /** Returns false, and records nothing, if the code changed while the test ran. */
  record(root: string, testId: string, fingerprints: InputFingerprints): boolean {
    if (!this.isCurrent(root, fingerprints)) return false;
    const results = this.byRoot.get(root) ?? new Map<string, Set<InputFingerprints>>();
    this.byRoot.set(root, results);
    // Runs can finish out of order, so the displayed result may be any of those that are still current.
    const others = [...(results.get(testId) ?? [])].filter(
      (other) => this.isCurrent(root, other) && [...other.keys()].some((id) => !fingerprints.has(id)),
    );
    results.set(testId, new Set([...others, fingerprints]));
    return true;
  }

  /** Removes the results that dbt's run of `nodeIds` may have invalidated, and returns their test IDs. */
  invalidateDownstream(project: Project, nodeIds: ReadonlySet<string>): string[] {
    const downstreamNodes = new Set([...nodeIds].flatMap((id) => project.findNode(id) ?? []));
    for (const node of downstreamNodes) for (const child of project.getChildren(node)) downstreamNodes.add(child);
    const results = this.byRoot.get(project.root);
    return [...downstreamNodes].map(({ id }) => id).filter((id) => results?.delete(id));
  }

  /** Reports each outdated result once, in the event-loop tick that detects it. A newer call cancels this one. */
  async evictOutdated(onOutdated: (root: string, testIds: readonly string[]) => void): Promise<void> {
    const scanId = ++this.lastScanId;
    const timeSlicer = new TimeSlicer();
    for (const [root, results] of this.byRoot) {
      const outdated: string[] = [];
      const flushOutdated = (): void => {
        if (outdated.length > 0) onOutdated(root, outdated.splice(0));
      };
      for (const [testId, fingerprintSets] of results) {
        if (![...fingerprintSets].every((fingerprints) => this.isCurrent(root, fingerprints))) {
          results.delete(testId);
          outdated.push(testId);
        }
        if (!timeSlicer.isSliceExpired) continue;
        flushOutdated();
        await timeSlicer.pause();
        if (scanId !== this.lastScanId) return;
      }
      flushOutdated();
    }
  }
}

const trackersBySession = new WeakMap<Session, TestResultTracker>();

export function getResultTracker(session: Session): TestResultTracker {
  const resultTracker = trackersBySession.get(session) ?? new TestResultTracker(session);
  trackersBySession.set(session, resultTracker);
  return resultTracker;
}
