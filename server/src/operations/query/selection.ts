import type { Location, Span } from "../../base/span.ts";
import { UserError } from "../../base/user-error.ts";
import type { CompiledSourceMap, CompileResult, ProjectNode } from "../../project/api.ts";
import type { ResolvedCompilation, WarehouseCompiler } from "../../semantic/compilation/warehouse-compiler.ts";
import { createSelectionTemplate, type SelectionTemplate } from "./selection-template.ts";

export interface CompiledSelection extends ResolvedCompilation {
  /** Notes on how the selection's rendering differs from that of the complete model. */
  readonly selectionNotes: readonly string[];
}

/** Compiles `span` of the file of `node` in its enclosing Jinja context. Locations are mapped back to the file. */
export async function compileSelection(
  compiler: WarehouseCompiler,
  node: ProjectNode,
  span: Span,
): Promise<CompiledSelection> {
  const source = compiler.project.readText(node.file) ?? "";
  for (const ignoresConditions of [false, true]) {
    const template = createSelectionTemplate(source, span, ignoresConditions);
    const result = await compiler.compileDraft(node, { text: template.text });
    const { compiled } = result;
    if (compiled.status === "compiled" && compiled.body.sql.trim() === "") continue;
    const selectionNotes = [
      ...(ignoresConditions ? ["The selection is in a branch that is not taken, so the model omits this SQL."] : []),
      ...(template.isInLoop ? ["The selection is in a for loop. This is the first iteration that renders it."] : []),
    ];
    return { ...result, compiled: mapToFile(compiled, node.file, template), selectionNotes };
  }
  throw new UserError("The selection renders no SQL. It has only Jinja statements, or is in a loop with no items.");
}

function mapToFile(compiled: CompileResult, file: string, { toFileOffset }: SelectionTemplate): CompileResult {
  const mapLocation = <Mapped extends Location>(location: Mapped): Mapped => {
    if (location.file !== file) return location;
    const { start, end } = location.span;
    return { ...location, span: { start: toFileOffset(start), end: toFileOffset(end) } };
  };
  const mapSourceMap = (sourceMap: CompiledSourceMap): CompiledSourceMap => ({
    toSource(offset) {
      const location = sourceMap.toSource(offset);
      return location && mapLocation(location);
    },
    toCompiled: () => undefined,
  });
  if (compiled.status === "unknown") return compiled;
  if (compiled.status === "error") {
    return { ...compiled, diagnostic: { ...compiled.diagnostic, location: mapLocation(compiled.diagnostic.location) } };
  }
  const { sourceMap, body } = compiled;
  return {
    ...compiled,
    sourceMap: mapSourceMap(sourceMap),
    body: { ...body, sourceMap: mapSourceMap(body.sourceMap) },
  };
}
