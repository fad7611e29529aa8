import { setMaxListeners } from "node:events";
import { expect } from "vitest";
import { saveDocumentation } from "../../../server/src/operations/documentation/index.ts";
import { WarehouseError } from "../../../server/src/warehouse/warehouse.ts";
import { openProject } from "../../support/project.ts";

export const signal = new AbortController().signal;
setMaxListeners(0, signal);

/** Parses `;`-separated columns of the form `id integer -- a comment`. */
function parseColumns(text) {
  return text
    .split(";")
    .filter(Boolean)
    .map((column) => {
      const [, name, type, comment] = /^\s*("[^"]*"|\S+) (.*?)(?: -- (.*))?$/s.exec(column);
      return { name: name.replaceAll('"', ""), type, comment };
    });
}

/**
 * Mocks a warehouse with `tables`, keyed by `identifier` or `schema.identifier`. Every query has the `described`
 * columns.
 */
export function createMockWarehouse(tables, described?) {
  const calls = [];
  const createTable = (key) => ({ name: key.split(".").at(-1), columns: parseColumns(tables[key]) });
  return {
    calls,
    async getTable({ schema, identifier, sql }) {
      calls.push(`table ${schema}.${identifier}`);
      const key = [`${schema}.${identifier}`, identifier].find((candidate) => candidate in tables);
      if (!key) throw new WarehouseError("missing-relation", `${sql} does not exist.`);
      return createTable(key);
    },
    async listTables({ schema }) {
      calls.push(`tables ${schema}`);
      return Object.keys(tables)
        .filter((key) => !key.includes(".") || key.startsWith(`${schema}.`))
        .map(createTable);
    },
    async describe(sql) {
      calls.push(`describe ${sql}`);
      if (described === undefined) throw new WarehouseError("sql", "The query references a missing table.");
      return parseColumns(described);
    },
    close: async () => {},
  };
}

export function createUnreachableWarehouse() {
  const rejectCall = () => Promise.reject(new WarehouseError("connection", "Connection refused at 127.0.0.1:1."));
  return { getTable: rejectCall, listTables: rejectCall, describe: rejectCall, close: async () => {} };
}

/** Opens `fixture` as a project, with helpers to write and read its files. */
export function openShop(fixture, options?) {
  const opened = openProject(fixture, options);
  const { session, project, path, getTextAfter } = opened;
  const write = async (changes) => {
    for (const [file, text] of Object.entries(getTextAfter(changes))) session.workspace.setText(path(file), text);
  };
  return { ...opened, write, read: (file) => project.readText(path(file)), node: (name) => project.resolveRef(name) };
}

export const getTextBefore = (marked) => marked.replace(/«[^»]*»|[‹›]/g, "");
export const getTextAfter = (marked) => marked.replace(/‹[^›]*›|[«»]/g, "");

export const ORDERS = "model.shop.orders";

/**
 * Saves `changes` to `orders`, with LF and with CRLF. `marked` is its YAML file, where ‹old›«new» marks the expected
 * edit.
 */
export async function checkSave(marked, changes, { files = "", confirmed = [], ...options } = {}) {
  for (const lineBreak of ["\n", "\r\n"]) {
    const shop = openShop(`//- /models/orders.sql\nselect 1\n//- /models/schema.yml\n\n${files}`, options);
    shop.session.workspace.setText(shop.path("models/schema.yml"), getTextBefore(marked).replaceAll("\n", lineBreak));
    const inputChanges = typeof changes === "function" ? changes(shop) : changes;
    const saved = saveDocumentation(
      shop.project,
      inputChanges.map((change) => ({ nodeId: ORDERS, ...change })),
      { confirmed },
    );
    expect(saved).toMatchObject({ status: "edit" });
    await shop.write(saved.changes);
    expect(shop.read("models/schema.yml")).toBe(getTextAfter(marked).replaceAll("\n", lineBreak));
  }
}

export const createSetChange = (field, value, column?) => ({ kind: "set", field, value, column });
export const createTestUse = (name, testArguments = {}, config = {}) => ({ name, arguments: testArguments, config });
