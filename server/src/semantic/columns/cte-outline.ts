import type { Span } from "../../base/span.ts";
import type { Project } from "../../project/api.ts";
import { getTopLevelCtes } from "../../sql/ctes.ts";
import { SQL_PLACEHOLDER } from "../../sql/tokenizer.ts";
import { getProjectDialect } from "../nodes.ts";
import { getSqlNodes } from "./document.ts";
import { createMaskedModel } from "./model-sql.ts";

export interface CteSymbol {
  readonly name: string;
  readonly span: Span;
  readonly nameSpan: Span;
}

/** Lists the top-level CTEs in the source text of `file`, without compiling it. */
export function getCteOutline(project: Project, file: string): CteSymbol[] {
  const text = project.readText(file) ?? "";
  return getSqlNodes(project, file).flatMap((node) => {
    const { sql } = createMaskedModel(project, node, { message: "The outline does not compile the SQL." });
    return getTopLevelCtes(sql, getProjectDialect(project)).map(({ name, span, nameSpan }) => ({
      name: !name.includes(SQL_PLACEHOLDER) ? name : text.slice(nameSpan.start, nameSpan.end),
      span,
      nameSpan,
    }));
  });
}
