import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { getSqlDialect } from "../../../server/src/adapters/index.ts";
import { analyzeSql } from "../../../server/src/sql/resolve/analyze.ts";
import { createColumnName } from "../../../server/src/sql/resolve/relation.ts";
import { parseSql } from "../../../server/src/sql/syntax/parse.ts";

/** `raw` and `raw2` have incomplete column lists. */
const TABLES = { o: "id customer_id amount tags", c: "customer_id name", raw: "id", raw2: "" };

function analyzeQuery(sql, adapter) {
  const dialect = getSqlDialect(adapter);
  const parsed = parseSql(sql, dialect);
  const analysis = analyzeSql(parsed, dialect, (parts) => {
    const id = parts.at(-1).text;
    if (!(id in TABLES)) return undefined;
    const columns = TABLES[id].split(" ").filter(Boolean);
    return {
      id,
      columns: columns.map((name) => createColumnName(name, false, dialect)),
      complete: !id.startsWith("raw"),
    };
  });
  return { ...analysis, parsed };
}

/** `name=t.a` is a copy, `name~t.a` is computed, `?` is unnamed and `…` is an unresolved wildcard. */
function formatLineage(sql, adapter) {
  const { output, parsed, references } = analyzeQuery(sql, adapter);
  expect(parsed.errors.map(({ start }) => sql.slice(start))).toEqual([]);
  expect(references.missing.map(({ name }) => name.text)).toEqual([]);
  const columns = output.columns.map(({ name, origins }) => {
    const from = [...origins].map(([origin, copied]) => `${copied ? "=" : "~"}${origin.tableId}.${origin.name}`);
    return (name || "?") + from.join("");
  });
  return [...columns, ...(output.hasWildcards ? ["…"] : [])].join(" ");
}

const CASES = {
  trino: [
    ["select id, amount as total, 1 one, count(*) from o", "id=o.id total=o.amount one ?"],
    ["with a as (select id as k from o), b as (select * from a) select b.k from b", "k=o.id"],
    ["with a (x, y) as (select * from c) select y from a", "y=c.name"],
    ["with o as (select id + 1 as id from s.o) select id from o", "id~o.id"],
    ["select t.* from (select name from c) t", "name=c.name"],
    ["select t.amount, t.name from o t, c t", "amount=o.amount name=c.name"],
    ["select t.other from o t, raw t", "other=raw.other"],
    ["select t.* from o t, c t", "…"],
    ["select cast(id as varchar) as id from o", "id=o.id"],
    ['select id as "Order Id", amount AS Total from o', "order id=o.id total=o.amount"],
    [
      "select * from o join c using (customer_id)",
      "customer_id=o.customer_id=c.customer_id id=o.id amount=o.amount tags=o.tags name=c.name",
    ],
    ["select c.* from o join c using (customer_id)", "name=c.name"],
    ["select name from (o left join c on o.customer_id = c.customer_id)", "name=c.name"],
    ["select id from o union all select customer_id from c order by id limit 1", "id=o.id=c.customer_id"],
    ["((select id from o) except (select customer_id from c))", "id=o.id"],
    ["select t, n from o cross join unnest(tags) with ordinality as u (t, n)", "t~o.tags n~o.tags"],
    ["select b from o, unnest(tags, array[id]) u (a, b)", "b~o.id"],
    ["select x from o cross join lateral (select amount * 2 as x)", "x~o.amount"],
    ["select transform(tags, id -> id || name) as t from o, c", "t~o.tags~c.name"],
    ["select reduce(tags, 0, (s, x) -> s + x.n, s -> s) as t from o", "t~o.tags"],
    ["select tags.city, o.tags.zip, tags[1].n from o", "city~o.tags zip~o.tags n~o.tags"],
    ["select (select max(name) from c where c.customer_id = o.id) as m from o", "m~c.name"],
    [
      "select sum(amount) filter (where id > 0) over (partition by tags rows 2 preceding) s from o",
      "s~o.amount~o.id~o.tags",
    ],
    ["select case when id is not distinct from 1 then amount end as v from o", "v~o.id~o.amount"],
    [
      "select extract(year from id) y, trim(both 'x' from tags) t, interval '1' day * amount i from o",
      "y~o.id t~o.tags i~o.amount",
    ],
    ["select listagg(name, ',' on overflow error) within group (order by name desc) as l from c", "l~c.name"],
    ["select json_query(name, 'lax $.a' omit quotes) j, json_object('a': name) k from c", "j~c.name k~c.name"],
    ["select timestamp '2020-01-01' at time zone name as t, 0xff as h from c", "t~c.name h"],
    ["select * from (values (1, 'a'), (2, 'b')) as v (n, s)", "n s"],
    ["select id from o group by grouping sets ((id), ()), rollup (amount) offset 1 fetch first 2 rows only", "id=o.id"],
    ["with recursive r (n) as (select id from o union all select n + 1 from r) select n from r", "n=o.id"],
    ["select offset, limit, window from raw", "offset=raw.offset limit=raw.limit window=raw.window"],
    ["select * from raw", "id=raw.id …"],
    ["with s as (select * from raw) select other from s", "other=raw.other"],
    ["select name, other from raw, c", "name=c.name other=raw.other"],
    ["select other from raw, raw2", "other"],
    ["select other from (select * from raw union all select * from raw2)", "other=raw.other=raw2.other"],
    ["select id from o for timestamp as of now() x tablesample bernoulli (5);", "id=o.id"],
  ],
  duckdb: [
    ["select * exclude (tags, customer_id) replace (amount / 100 as amount) from o", "id=o.id amount~o.amount"],
    ["select * rename (name as who) from c", "customer_id=c.customer_id who=c.name"],
    ["select * from c join (select 1 as n, name from c) using (name)", "customer_id=c.customer_id name=c.name n"],
    ["select o.customer_id, c.customer_id from o, c", "customer_id=o.customer_id customer_id_1=c.customer_id"],
    ["select id from o union all by name select name, 1 as id from c", "id=o.id name=c.name"],
    ["select amount * 2 as d, d + 1 as e from o where e > 0 group by all", "d~o.amount e~o.amount"],
    [
      "select [x + id for x in tags if x > 0] l, {'a': amount} s, tags[1:2] t from o",
      "l~o.tags~o.id s~o.amount t~o.tags",
    ],
    ["select list_transform(tags, lambda x: x + id) l, lower(tags -> 'a') j from o", "l~o.tags~o.id j~o.tags"],
    ["select who: name.upper() from c", "who~c.name"],
    ["from c", "customer_id=c.customer_id name=c.name"],
    ["select * from c semi join o using (customer_id)", "customer_id=c.customer_id name=c.name"],
    ["select NAME, name::text from c", "name=c.name ?=c.name"],
    ["select columns('a.*') from o", "…"],
    [
      "select * from o pivot (sum(amount) for tags in ('a', 'b' as c))",
      "id=o.id customer_id=o.customer_id a~o.amount c~o.amount",
    ],
    ["select k, v from o unpivot (v for k in (id, amount))", "k~o.id~o.amount v~o.id~o.amount"],
  ],
  snowflake: [
    ["select tags:a.b[0]::string as t from o", "t~o.tags"],
    ["select f.value:id as v, f.index from o, lateral flatten(input => tags) f", "v~o.tags index~o.tags"],
    ["select date_part(timezone_hour, id) d, date_trunc(month, amount) m from o", "d~o.id m~o.amount"],
    ['select "ID", id as "id" from o', "ID=o.id id=o.id"],
    [
      "select top 5 * exclude name from c qualify row_number() over (order by name) = 1 // note",
      "customer_id=c.customer_id",
    ],
    ["select id as k from o join c on k = c.customer_id", "k=o.id"],
    ["select lower(a) as a, a || 'x' as b, b as d from raw", "a~raw.a b~raw.a d~raw.a"],
    ["select object_construct(*) as j, $$it's$$ as s from c", "j~c.customer_id~c.name s"],
    ["select * ilike '%id' from o", "…"],
  ],
  bigquery: [
    ["select n_a, m_a from o pivot (sum(amount) as n, max(id) as m for tags in ('a'))", "n_a~o.amount m_a~o.id"],
    ["select * except (id, tags), from `p-1.d.o`", "customer_id=o.customer_id amount=o.amount"],
    ["select t, n, t.key from o, unnest(tags) as t with offset as n", "t~o.tags n~o.tags key~o.tags"],
    ["select t from my-project.d.o as o, o.tags as t", "t~o.tags"],
    [
      'select struct<a int64>(id) s, array(select as struct x from unnest(tags) x) a, "text" t from o',
      "s~o.id a~o.tags t",
    ],
    [
      "select date_diff(id, amount, day) d, date_add(id, interval amount day) e from o # note",
      "d~o.id~o.amount e~o.id~o.amount",
    ],
    ["select to_json_string(c) j, tags[offset(0)] t from c, o", "j~c.customer_id~c.name t~o.tags"],
  ],
  databricks: [["select t, `id` from o lateral view outer explode(tags) x as t", "t~o.tags id=o.id"]],
  postgres: [
    [
      "select distinct on (id) id::text, amount as \"Total\", tags ->> 'a' as A from o",
      "id=o.id Total=o.amount a~o.tags",
    ],
    ["select * from generate_series(1, 3) as g (n) natural join (select id as n from o) x", "n=o.id"],
  ],
  sqlserver: [
    [
      "select top 3 [who] = name, convert(varchar(9), customer_id) as k from c with (nolock)",
      "who=c.name k~c.customer_id",
    ],
  ],
};

describe.each(Object.entries(CASES))("output columns on %s", (adapter, cases) => {
  it.each(cases)("%s", (sql, expected) => expect(formatLineage(sql, adapter)).toBe(expected));
});

describe("a missing column", () => {
  const findMissingColumns = (sql, adapter = "trino") =>
    analyzeQuery(sql, adapter).references.missing.map(({ name }) => name.text);

  it.each([
    ["select nope from o", ["nope"]],
    ["select o.name from o, c", ["name"]],
    ["select x.id from o", ["x"]],
    ["with a as (select id from raw) select amount from a", ["amount"]],
    ["select 1 from o join c using (id)", ["id"]],
    ["select id as k, k + 1 from o", ["k"]],
    ["select id from o where exists (select 1 from c where nope = amount)", ["nope"]],
  ])("is reported in %s", (sql, names) => expect(findMissingColumns(sql)).toEqual(names));

  it.each([
    "select nope from raw",
    "select nope from o, elsewhere",
    "select nope from (select * from raw)",
    "select _col0 from (select count(*) from o)",
    'select "$path", current_user from o',
    "select id as k from o order by k",
    "select U&'a', id from o group by auto",
    "select x from o match_recognize (pattern (a) define a as true)",
  ])("is not reported in %s", (sql) => expect(findMissingColumns(sql)).toEqual([]));

  it("follows each dialect's case rules", () => {
    expect(findMissingColumns('select "id", "ID", Id from o', "snowflake")).toEqual(["id"]);
    expect(findMissingColumns('select "id", "ID", Id from o', "postgres")).toEqual(["ID"]);
    expect(findMissingColumns('select "id", "ID", Id from o', "athena")).toEqual([]);
  });
});

it("sets castType only if every branch casts to the same type", () => {
  const sql = `with a as (select cast(id as decimal(10, 2)) x, id::int y, cast(tags as row(n bigint)) r from o)
    select x, y, r.n, count(*) from a union all select x, 1, 2, 3 from a`;
  expect(analyzeQuery(sql, "trino").output.columns.map(({ dataType, castType }) => [dataType, castType])).toEqual([
    ["decimal(10, 2)", "decimal(10, 2)"],
    ["int", undefined],
    ["bigint", undefined],
    ["bigint", undefined],
  ]);
});

describe("limits", () => {
  it.each([
    ["parentheses", `select ${"(".repeat(50_000)}`],
    ["casts", `select id${"::int".repeat(50_000)} from o`],
    ["subqueries", "select * from (".repeat(50_000)],
  ])("rejects deeply nested %s", (_, sql) =>
    expect(analyzeQuery(sql, "duckdb").limitMessage).toMatch(/nested more than 200/),
  );

  it("rejects a column count that grows exponentially", () => {
    const ctes = Array.from({ length: 60 }, (_, n) => `t${n + 1} as (select *, * from t${n})`);
    expect(analyzeQuery(`with t0 as (select 1 a), ${ctes} select * from t60`, "trino").limitMessage).toMatch(
      /million steps/,
    );
  });

  it("resolves long chains of CTEs, unions and operators", () => {
    const ctes = Array.from({ length: 5_000 }, (_, n) => `t${n + 1} as (select a from t${n})`);
    expect(formatLineage(`with t0 as (select id a from o), ${ctes} select * from t5000`, "trino")).toBe("a=o.id");
    expect(formatLineage(Array(5_000).fill("select id from o").join(" union all "), "trino")).toBe("id=o.id");
    expect(formatLineage(`select ${Array(50_000).fill("id").join(" + ")} as n from o`, "trino")).toBe("n~o.id");
  });
});

it("terminates without throwing on randomly mutated queries in every dialect", async () => {
  const queries = Object.values(CASES).flatMap((cases) => cases.map(([sql]) => sql.match(/\w+|\S/g)));
  const piece = fc.constantFrom(...new Set(queries.flat()), "'", '"', "/*", "\ufffc", "😀", "\\", "\n", "");
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(3), piece), { maxLength: 6 });
  const adapter = fc.constantFrom(...Object.keys(CASES), "redshift", "other");
  const property = fc.property(fc.constantFrom(...queries), edits, adapter, (query, changes, name) => {
    const pieces = [...query];
    for (const [index, removed, added] of changes) pieces.splice(index % (pieces.length + 1), removed, added);
    const sql = pieces.join(" ").replaceAll(" . ", ".");
    const { references, limitMessage } = analyzeQuery(sql, name);
    expect(limitMessage).toBeUndefined();
    for (const { span } of references.columns) expect(span.start <= span.end && span.end <= sql.length).toBe(true);
  });
  await fc.assert(property, { seed: 7, numRuns: Number(process.env.FUZZ_RUNS ?? 3000) });
});
