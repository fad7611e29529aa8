import { expect, onTestFinished, test, vi } from "vitest";
import { getSqlCompletions } from "../../../server/src/ide/completion/sql.ts";
import { openProject } from "../../support/project.ts";

const CHAIN = `//- /models/a.sql
select 1 as id
//- /models/b.sql
select * from {{ ref('a') }}
//- /models/c.sql
select $0 from {{ ref('b') }}
`;

test.each([
  [10, false],
  [600, true],
])("with a slow clock and %i additional models, isIncomplete is %s", async (count, isIncomplete) => {
  const others = Array.from({ length: count }, (_, index) => `//- /models/m${index}.sql\n`).join("");
  const { project, file, offset } = openProject(CHAIN + others);
  let now = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => (now += 100));
  onTestFinished(() => clock.mockRestore());

  const completions = await getSqlCompletions(project, file, offset);
  expect(completions.isIncomplete).toBe(isIncomplete);
  expect(completions.items.map(({ label }) => label)).toContain("id");
});
