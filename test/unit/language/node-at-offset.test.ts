import { describe, expect, it } from "vitest";
import { findNodesAtOffset } from "../../../server/src/semantic/node-at-offset.ts";
import { getDisplayName } from "../../../server/src/semantic/nodes.ts";
import { openProject } from "../../support/project.ts";

const SCHEMA = `version: 2 # header
models:
  - name: orders
    description: All orders
  - name: people
    description: Every version
    latest_version: 2
    versions:
      - v: 1
        description: First version
      - v: 2
      - v: 3
sources:
  - name: raw
    tables:
      - name: events
  - name: crm
    description: Second source
    loader: a value that is long enough to put the table of this source farther away than that of the first
    tables:
      - name: leads
`;

const SNAPSHOTS = `{% snapshot retired %}{{ config(enabled=false) }} select 'old'{% endsnapshot %}
-- between blocks
{% snapshot first %}select 'one'{% endsnapshot %}
{% snapshot second %}select 'two'{% endsnapshot %}
`;

const FILES = {
  "models/orders.sql": "select 1\n",
  "models/people_v1.sql": "select 1\n",
  "models/people_v2.sql": "select 1\n",
  "models/people_v3.sql": "select 1\n",
  "models/schema.yml": SCHEMA,
  "snapshots/history.sql": SNAPSHOTS,
  "macros/noop.sql": "{% macro noop() %}{% endmacro %}\n",
};

describe.each(["\n", "\r\n"])("with the line break %j", (lineBreak) => {
  const { project, path } = openProject(
    Object.entries(FILES)
      .map(([file, text]) => `//- /${file}\n${text.replaceAll("\n", lineBreak)}`)
      .join(""),
  );

  function findNames(file, marker, isCandidate) {
    const offset = marker === undefined ? undefined : project.readText(path(file)).indexOf(marker);
    const { enclosing, nearest } = findNodesAtOffset(project, path(file), offset, isCandidate);
    return [enclosing.map(getDisplayName), nearest && getDisplayName(nearest)];
  }

  it.each([
    ["the only node of a SQL file", "models/orders.sql", "1", ["orders"], "orders"],
    ["no node in a macro file", "macros/noop.sql", "noop", [], undefined],
    ["the enclosing snapshot block", "snapshots/history.sql", "'two'", ["second"], "second"],
    ["a disabled snapshot inside its block", "snapshots/history.sql", "'old'", ["retired"], "retired"],
    ["the first enabled snapshot between blocks", "snapshots/history.sql", "between", [], "first"],
    ["the enclosing YAML entry", "models/schema.yml", "All orders", ["orders"], "orders"],
    ["the latest version", "models/schema.yml", "Every", ["people.v2", "people.v1", "people.v3"], "people.v2"],
    ["the enclosing version", "models/schema.yml", "First", ["people.v1", "people.v2", "people.v3"], "people.v1"],
    ["the closest entry outside all entries", "models/schema.yml", "header", [], "orders"],
    ["a table of the enclosing source over a closer one", "models/schema.yml", "Second", [], "crm.leads"],
    ["the first entry without an offset", "models/schema.yml", undefined, [], "orders"],
  ])("selects %s", (_title, file, marker, enclosing, nearest) => {
    expect(findNames(file, marker)).toEqual([enclosing, nearest]);
  });

  it("applies isCandidate before the tie-breaks", () => {
    const isNotLatest = ({ version }) => !version?.isLatest;
    expect(findNames("models/schema.yml", "Every", isNotLatest)).toEqual([["people.v1", "people.v3"], "people.v1"]);
  });
});
