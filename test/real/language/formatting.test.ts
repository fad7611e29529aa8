import { expect, test } from "vitest";
import { applyEdits } from "../../../server/src/base/edits.ts";
import { formatFile } from "../../../server/src/ide/formatting/index.ts";
import { diskFileSystem } from "../../../server/src/project/disk.ts";
import { Settings } from "../../../server/src/semantic/settings.ts";
import { WorkspaceSession } from "../../../server/src/service/workspace-session.ts";
import { describeWithTools } from "../../harness/tools.ts";
import { createEnvironmentWithDbt } from "../../support/cli.ts";
import { writeProject } from "../../support/temp.ts";

/** Formats unsaved text. */
async function formatText(
  text: string,
  { files = "", settings = {}, trusted = true, env = createEnvironmentWithDbt() } = {},
) {
  const root = writeProject(`//- /models/a.sql\nselect 0\n${files}`);
  const session = new WorkspaceSession({ fileSystem: diskFileSystem, trusted, env });
  session.setFolders([{ path: root, settings: new Settings(settings) }]);
  session.workspace.setText(`${root}/models/a.sql`, text);
  return applyEdits(text, await formatFile(session, `${root}/models/a.sql`));
}

describeWithTools(["dbt"], "Format Document", () => {
  test("sqlfmt preserves Jinja, Japanese and CRLF", async () => {
    expect(await formatText("SELECT  '注文'\r\nFROM {{ ref('b') }}")).toBe("select '注文' from {{ ref('b') }}\r\n");
  });

  test("selects sqlfluff if it has a config file, and applies that config", async () => {
    const files = "//- /.sqlfluff\n[sqlfluff:rules:capitalisation.keywords]\ncapitalisation_policy = upper\n";
    expect(await formatText("select  a from {{ ref('b') }}", { files })).toBe("SELECT a FROM {{ ref('b') }}\n");
  });

  test.each(["sqlfmt", "sqlfluff"])("reports the error of %s for unparsable SQL", async (formatter) => {
    const settings = { "plumbline.formatter": formatter };
    await expect(formatText("select a) from (((", { settings })).rejects.toThrow(
      `${formatter} failed to format a.sql.`,
    );
  });

  test("rejects in an untrusted workspace, and names the package of a missing formatter", async () => {
    await expect(formatText("select 1", { trusted: false })).rejects.toThrow("not trusted");
    await expect(formatText("select 1", { env: { PATH: "/nowhere" } })).rejects.toThrow("pip install shandy-sqlfmt");
  });
});
