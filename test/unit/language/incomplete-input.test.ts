import * as fc from "fast-check";
import { expect, test } from "vitest";
import { getCompletions } from "../../../server/src/ide/completion/index.ts";
import { getAllDiagnostics } from "../../../server/src/ide/diagnostics/index.ts";
import { getHover, getSignatureHelp } from "../../../server/src/ide/hover/index.ts";
import { findDefinition } from "../../../server/src/ide/navigation/index.ts";
import { getOutline } from "../../../server/src/ide/symbols/index.ts";
import { openProject } from "../../support/project.ts";
import { createShopFixture } from "./support.ts";

const MODEL = `{{ config(materialized='table', post_hook="{{ to_euros('a') }}") }}
{% set names = ['orders'] %}with a as (select * from {{ source('raw', 'visits') }})
{% for name in names %}select o.id from {{ ref(name) }} o join {{ ref('prices', v=1) }} {% endfor %}`;

test("every feature returns in-bounds spans after a random range is deleted", async () => {
  const { session, project, path } = openProject(createShopFixture(MODEL));
  const files = ["models/draft.sql", "models/shop.yml", "macros/money.sql", "dbt_project.yml"].map(path);
  const property = fc.asyncProperty(
    fc.constantFrom(...files),
    fc.nat(),
    fc.nat(30),
    async (file, position, deletedLength) => {
      const originalText = project.readText(file);
      const offset = position % originalText.length;
      const text = originalText.slice(0, offset) + originalText.slice(offset + deletedLength);
      session.workspace.setText(file, text);
      getSignatureHelp(project, file, offset);
      await findDefinition(project, file, offset);
      const diagnostics = await getAllDiagnostics(project, file);
      for (const fix of diagnostics.flatMap(({ fixes = [] }) => fixes)) fix.computeChanges();
      const atCursor = [await getCompletions(project, file, offset), await getHover(project, file, offset)];
      const spans = [...atCursor, ...diagnostics.map(({ location }) => location), ...getOutline(project, file)];
      session.workspace.setText(file, undefined);
      for (const { span } of spans.filter((result) => result))
        expect(0 <= span.start && span.start <= span.end && span.end <= text.length).toBe(true);
      if (atCursor[0]) expect(atCursor[0].span.start <= offset && offset <= atCursor[0].span.end).toBe(true);
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 300 });
});
