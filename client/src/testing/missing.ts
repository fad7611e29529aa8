import * as vscode from "vscode";
import type { TestResult } from "../../../server/src/protocol/testing.ts";
import { escapeLinks } from "../messages.ts";
import type { TestService } from "./service.ts";

const MAX_NAMES = 3;

/** Test IDs and the unbuilt nodes that those tests depend on. */
export interface UnbuiltDependencies {
  readonly uri: string;
  readonly tests: readonly string[];
  readonly nodes: readonly string[];
}

export function getUnbuiltDependencies(uri: string, results: readonly TestResult[]): UnbuiltDependencies {
  const nodes = results.flatMap(({ missing }) => missing?.nodes.map(({ id }) => id) ?? []);
  return { uri, tests: results.map(({ id }) => id), nodes: [...new Set(nodes)] };
}

/** Runs `dbt build` for `unbuilt.nodes` and their unbuilt parents. */
export async function buildMissingNodes(unbuilt: UnbuiltDependencies): Promise<void> {
  await vscode.commands.executeCommand("plumbline.buildMissing", unbuilt);
}

export async function testUnbuiltDrafts(
  service: TestService,
  { uri, tests, nodes }: UnbuiltDependencies,
): Promise<void> {
  await service.run(uri, { tests }, { draftOf: nodes });
}

export async function promptToBuild(service: TestService, project: string, results: TestResult[]): Promise<void> {
  const names = [...new Set(results.flatMap(({ missing }) => missing?.nodes.map(({ name }) => name) ?? []))];
  if (names.length === 0) return;
  const nameList = names.slice(0, MAX_NAMES).join(", ") + (names.length > MAX_NAMES ? ", …" : "");
  const draftable = results.filter(({ missing }) => missing?.canDraft);
  const build = vscode.l10n.t("Build");
  const draft = vscode.l10n.t("Test draft");
  const choice = await vscode.window.showWarningMessage(
    vscode.l10n.t("Not built yet: {0}", escapeLinks(nameList)),
    ...(draftable.length > 0 ? [build, draft] : [build]),
  );
  if (choice === build) await buildMissingNodes(getUnbuiltDependencies(project, results));
  if (choice === draft) await testUnbuiltDrafts(service, getUnbuiltDependencies(project, draftable));
}
