import type { Location } from "../../base/span.ts";
import { type Block, Macro, scanBlocks } from "../../jinja/index.ts";
import type { Package } from "../packages/package.ts";

export class ProjectMacro extends Macro {
  readonly pkg: Package;
  readonly fileText: string;
  /** The callable name: `test_<name>` for a `test` block. */
  readonly macroName: string;

  constructor(pkg: Package, file: string, fileText: string, block: Block) {
    super(file, fileText, block);
    this.pkg = pkg;
    this.fileText = fileText;
    this.macroName = getMacroName(block, fileText);
  }

  get location(): Location {
    return { file: this.file, span: { start: this.block.name.start, end: this.block.name.end } };
  }
}

function getMacroName({ tag, name, body }: Block, text: string): string {
  if (tag === "macro") return name.name;
  if (tag === "test") return `test_${name.name}`;
  const adapter = /adapter\s*=\s*['"](\w+)/.exec(text.slice(name.end, body.start))?.[1];
  return `materialization_${name.name}_${adapter ?? "default"}`;
}

export function scanMacros(pkg: Package, file: string, text: string): ProjectMacro[] {
  return scanBlocks(text)
    .blocks.filter(({ tag }) => tag !== "docs" && tag !== "snapshot")
    .map((block) => new ProjectMacro(pkg, file, text, block));
}
