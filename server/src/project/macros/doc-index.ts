import { hasJinja, scanBlocks, str, type TemplateError } from "../../jinja/index.ts";
import type { DocBlock } from "../api.ts";
import { BaseContext } from "../context/base-context.ts";
import { catchTemplateError, DbtError, UnknownValueError } from "../context/errors.ts";
import type { ProjectEnvironment } from "../environment.ts";
import { NO_FIELDS } from "../fields.ts";
import { KeyedCache, Memo } from "../memo.ts";
import { getFilePath, type Package } from "../packages/package.ts";
import { filterByPrecedence } from "../packages/precedence.ts";

type DocEnvironment = Pick<ProjectEnvironment, "memos" | "files" | "setup" | "packages" | "root" | "createYamlContext">;

/** `{% docs %}` blocks, and the descriptions that use them. */
export class DocIndex {
  private readonly environment: DocEnvironment;
  private readonly files: readonly KeyedCache<unknown, Memo<DocBlock[]>>[];
  private readonly byName: Memo<ReadonlyMap<string, readonly DocBlock[]>>;

  constructor(environment: DocEnvironment) {
    this.environment = environment;
    this.byName = new Memo(environment.memos, () => Map.groupBy(this.listBlocks(), (block) => block.name));
    this.files = environment.packages.projectPackages.map(
      (pkg) =>
        new KeyedCache(
          environment.memos,
          () => pkg.getFilesByRole("docs"),
          getFilePath,
          ({ file }) => new Memo(environment.memos, () => this.readBlocks(pkg, file)),
        ),
    );
  }

  listBlocks(): DocBlock[] {
    return this.files.flatMap((cache) => cache.listValues().flatMap((blocks) => blocks.get()));
  }

  getBlocksInFile(file: string): DocBlock[] {
    return this.files.flatMap((cache) => cache.get(file)?.get() ?? []);
  }

  findByName(name: string): readonly DocBlock[] {
    return this.byName.get().get(name) ?? [];
  }

  /** Renders the description `raw` in `pkg`. Returns `raw` unchanged if rendering fails. */
  renderDescription(
    raw: string,
    pkg: Package,
    onError?: (error: TemplateError) => void,
    onUnknown?: (error: UnknownValueError) => void,
  ): string {
    if (!hasJinja(raw)) return raw;
    const context = this.environment.createYamlContext(pkg);
    context.define("doc", (args) => this.resolveBlock(args.map(str), pkg).text);
    let text = raw;
    const error = catchTemplateError(() => {
      text = context.renderText(raw);
    });
    if (error instanceof UnknownValueError) onUnknown?.(error);
    else if (error && !context.dependsOnFallbackTarget) onError?.(error);
    return text;
  }

  private resolveBlock(args: readonly string[], from: Package): DocBlock {
    const name = args.at(-1) ?? "";
    const [block] = filterByPrecedence(this.findByName(name), args.at(-2), from, this.environment.root);
    if (block) return block;
    if (this.environment.packages.notInstalledDiagnostic)
      throw new UnknownValueError({
        code: "missing-dependency",
        message: this.environment.packages.notInstalledDiagnostic.message,
      });
    throw new DbtError("unknown-doc", `There is no docs block named '${name}'.`, { unresolved: { kind: "doc", name } });
  }

  private readBlocks(pkg: Package, file: string): DocBlock[] {
    const source = this.environment.files.getText(file) ?? "";
    const blocks = scanBlocks(source).blocks.filter(({ tag }) => tag === "docs");
    return blocks.map(({ name, body }) => {
      let text = source.slice(body.start, body.end).replaceAll("\r\n", "\n");
      catchTemplateError(() => {
        text = new BaseContext(this.environment.setup, NO_FIELDS).renderText(text);
      });
      const location = { file, span: { start: name.start, end: name.end } };
      return { name: name.name, packageName: pkg.name, location, text: text.trim() };
    });
  }
}
