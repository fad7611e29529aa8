import { expect, test } from "vitest";
import { loadYaml } from "../../../server/src/yaml/index.ts";
import { AthenaEmulator } from "../../harness/athena.ts";
import { describeWithTools } from "../../harness/tools.ts";
import { createUniqueName, getTrinoHarness } from "../../harness/trino.ts";
import { plumblineCommand, runProgram } from "../../support/cli.ts";
import { writeProject } from "../../support/temp.ts";
import { readYamlFiles } from "./support.ts";

describeWithTools(["dbt", "trino"], "generating and documenting on an emulated Athena", () => {
  test("a source with no database or schema, partitioned and nested, syncs to no change", async () => {
    const harness = await getTrinoHarness();
    const raw = createUniqueName("raw");
    await harness.runSql(`create schema awsdatacatalog.${raw}`);
    await harness.runSql(`create table awsdatacatalog.${raw}.events (id integer, place row(city varchar), photo varbinary, day date)
      with (partitioned_by = array['day'])`);
    const emulator = await AthenaEmulator.start(harness);
    try {
      const root = writeProject(`//- /profiles.yml
${JSON.stringify({ shop: { target: "dev", outputs: { dev: emulator.createTarget(raw) } } })}
//- /models/sources.yml
sources:
  - name: ${raw}
    tables:
      - name: events
        columns:
          - {name: id, data_type: int}
          - {name: place, data_type: "struct<city:string>"}
          - {name: photo, data_type: binary}
          - {name: day, data_type: date}
`);
      const runCli = (...args) => runProgram(process.execPath, [plumblineCommand, ...args], root, emulator.env);
      expect(await runCli("generate", `${raw}.events`, "--casts")).toMatchObject({ status: 0, stderr: "" });
      const { columns } = loadYaml(readYamlFiles(root)["models/schema.yml"]).value.models[0];
      expect(columns.map(({ name }) => name)).toEqual(["id", "place", "photo", "day"]);
      // The model is unbuilt, so its types come from describing its casts.
      expect(await runCli("sync", "--check")).toMatchObject({
        status: 0,
        stderr: expect.stringContaining("2 in sync"),
      });
    } finally {
      await emulator.stop();
    }
  });
});
