import type { TextEdit } from "../base/edits.ts";
import type { Location } from "../base/span.ts";
import type { Completions } from "../ide/completion/types.ts";
import type { Hover } from "../ide/hover/index.ts";
import type { SignatureHelp } from "../ide/hover/signature.ts";
import type { OutlineSymbol } from "../ide/symbols/index.ts";
import type { SymbolSearchResult } from "../ide/symbols/search.ts";
import { OperationGroup } from "./operation-runner.ts";
import type { FilePosition } from "./types.ts";

/** Completion, hover, navigation and formatting. Each returns undefined for a file that is in no project. */
export class LanguageOperations extends OperationGroup {
  /** Does not require stable text: editors keep the request open while the user types, and filter its result. */
  getCompletions(
    { file, offset }: FilePosition,
    trigger: string | undefined,
    signal?: AbortSignal,
  ): Promise<Completions | undefined> {
    return this.runner.runIfInProject({ file, signal }, async ({ project }) =>
      (await import("../ide/completion/index.ts")).getCompletions(project, file, offset, trigger),
    );
  }

  getSignatureHelp(
    { file, offset }: FilePosition,
    signal?: AbortSignal,
  ): Promise<(SignatureHelp & { readonly label: string }) | undefined> {
    return this.runner.runIfInProject({ file, signal }, async ({ project }) => {
      const { getSignatureHelp, formatSignature } = await import("../ide/hover/signature.ts");
      const help = getSignatureHelp(project, file, offset);
      return help && { ...help, label: formatSignature(help) };
    });
  }

  getHover({ file, offset }: FilePosition, signal?: AbortSignal): Promise<Hover | undefined> {
    return this.runner.runIfInProject({ file, signal, stableText: true }, async ({ project }) =>
      (await import("../ide/hover/index.ts")).getHover(project, file, offset),
    );
  }

  findDefinition({ file, offset }: FilePosition, signal?: AbortSignal): Promise<Location[] | undefined> {
    return this.runner.runIfInProject({ file, signal, stableText: true }, async ({ project }) =>
      (await import("../ide/navigation/index.ts")).findDefinition(project, file, offset),
    );
  }

  findReferences(
    { file, offset }: FilePosition,
    options: { readonly includeDeclaration?: boolean },
    signal?: AbortSignal,
  ): Promise<Location[] | undefined> {
    return this.runner.runIfInProject({ file, signal, index: true, stableText: true }, async ({ project, signal }) =>
      (await import("../ide/navigation/index.ts")).findReferences(project, file, offset, { ...options, signal }),
    );
  }

  getOutline(file: string, signal?: AbortSignal): Promise<OutlineSymbol[] | undefined> {
    return this.runner.runIfInProject({ file, signal, stableText: true }, async ({ project }) =>
      (await import("../ide/symbols/index.ts")).getOutline(project, file),
    );
  }

  searchSymbols(query: string, signal?: AbortSignal): Promise<SymbolSearchResult[]> {
    const { workspace } = this.workspace.session;
    return this.runner.runCancellable(signal, async (signal) =>
      (await import("../ide/symbols/index.ts")).searchSymbols(workspace.listProjects(), query, signal),
    );
  }

  formatFile(file: string, signal?: AbortSignal): Promise<TextEdit[] | undefined> {
    return this.runner.runIfInProject({ file, signal, stableText: true }, async ({ session, signal }) =>
      (await import("../ide/formatting/index.ts")).formatFile(session, file, signal),
    );
  }
}
