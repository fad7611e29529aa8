import { expect, test } from "vitest";
import { getDirectoryRows } from "../../../client/src/testing/directory-rows.ts";

test.each([
  ["models/staging", ["models/", "staging/"]],
  ["../../sources/web", ["../../sources/", "web/"]],
  ["../..", ["../../"]],
])("Test Explorer's rows for %s", (path, labels) => {
  const rows = getDirectoryRows(path.split("/"));
  expect(rows.map(({ label }) => label)).toEqual(labels);
  expect(rows.at(-1)?.path).toBe(path);
});
