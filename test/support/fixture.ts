export interface Fixture {
  /** Keyed by path relative to the project root, without a leading slash. */
  files: Map<string, string>;
  cursor?: { path: string; offset: number };
}

const OUTPUTS: Record<string, object> = {
  duckdb: { path: "shop.duckdb", schema: "main" },
  trino: { method: "none", host: "127.0.0.1", port: 1, user: "tester", catalog: "shop", schema: "main" },
  athena: { region_name: "us-east-1", database: "awsdatacatalog", schema: "main" },
};

/**
 * A whole project in one string: `//- /path` starts a file and `$0` is the cursor. A dbt_project.yml named `shop` and
 * a profiles.yml are supplied when the string has none.
 */
export function parseFixture(text: string, adapter = "duckdb"): Fixture {
  const output = { type: adapter, ...(OUTPUTS[adapter] ?? { database: "shop", schema: "main" }) };
  const fixture: Fixture = {
    files: new Map([
      ["dbt_project.yml", "name: shop\nprofile: shop\n"],
      ["profiles.yml", JSON.stringify({ shop: { target: "dev", outputs: { dev: output } } })],
    ]),
  };
  const [, ...parts] = text.split(/^\/\/- \/(.+?)\r?\n/m);
  for (let index = 0; index < parts.length; index += 2) {
    const [path = "", body = ""] = parts.slice(index, index + 2);
    if (body.includes("$0")) fixture.cursor = { path, offset: body.indexOf("$0") };
    fixture.files.set(path, body.replace("$0", ""));
  }
  return fixture;
}
