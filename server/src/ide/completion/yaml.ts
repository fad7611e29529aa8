import { posix } from "node:path";
import type { Project } from "../../project/api.ts";
import { loadPartialColumns } from "../../semantic/columns/index.ts";
import { findYamlKey, TEST_BODY } from "../../semantic/dbt-reference/properties.ts";
import { formatSourceCall } from "../../semantic/nodes.ts";
import { Document } from "../../semantic/symbols/document.ts";
import { isProjectFile, type Occurrence } from "../../semantic/symbols/occurrence.ts";
import { filterAndRank } from "../../semantic/symbols/ranking.ts";
import { resolveNodes } from "../../semantic/symbols/targets.ts";
import { createEntryOccurrence, parseTableOccurrence } from "../../semantic/symbols/yaml-occurrences.ts";
import {
  findEnclosingTest,
  findReferencedTableCall,
  getArgumentName,
  getEnclosingEntryPath,
  toPathPattern,
} from "../../semantic/symbols/yaml-paths.ts";
import { formatInlineScalar } from "../../yaml/edit/index.ts";
import {
  getYamlCursor,
  getYamlList,
  getYamlString,
  getYamlValue,
  isMap,
  type YamlCursor,
  type YamlPath,
} from "../../yaml/index.ts";
import { findKey, type KeySchema } from "../../yaml/key-schema.ts";
import { createCompletionList } from "./completion-list.ts";
import type { Completion, Completions } from "./types.ts";
import { completeTestNames, getArgumentKeys } from "./yaml-tests.ts";

/** Maximum number of files that one request scans for nodes without a YAML entry. */
const MAX_SCANNED_FILES = 600;
const ENTRY_PATTERN = /^(models|seeds|snapshots|analyses|data_tests|macros)\/#$/;
const COLUMN_ENTRY_PATTERN = /^(models|seeds|snapshots|sources\/#\/tables|models\/#\/versions)\/#\/columns\/#$/;
const RELATION_VALUE_PATTERN = /\/(to|compare_model|relation|input|depends_on\/#)$|^semantic_models\/#\/model$/;
const LOCAL_COLUMN_PATTERN =
  /\/(constraints\/#\/columns\/#|(unique_key|updated_at|check_cols|event_time|loaded_at_field)(\/#)?)$/;

export async function getYamlCompletions(
  project: Project,
  file: string,
  offset: number,
): Promise<Completions | undefined> {
  const document = new Document(project, file);
  const isDbtFile = isProjectFile(file) || project.listFiles().includes(file);
  const cursor = isDbtFile && document.kind === "yaml" ? getYamlCursor(document.text, offset) : undefined;
  if (!cursor) return undefined;
  const completer = new YamlCompleter(document, cursor, offset);
  const completions = createCompletionList(
    await completer.getItems(),
    document.text.slice(cursor.word.start, offset),
    cursor.word,
  );
  return { ...completions, isIncomplete: completions.isIncomplete || completer.isPartial };
}

class YamlCompleter {
  private readonly document: Document;
  private readonly cursor: YamlCursor;
  private readonly offset: number;
  /** True if the candidate list was truncated. */
  isPartial = false;
  private readonly pattern: string;
  /** A colon follows the word already. */
  private readonly hasColon: boolean;
  /** The spaces between the indentation of the cursor's line and the start of the word. */
  private readonly indent: string;

  constructor(document: Document, cursor: YamlCursor, offset: number) {
    this.document = document;
    this.cursor = cursor;
    this.offset = offset;
    const { text } = document;
    const { word, path } = cursor;
    this.pattern = toPathPattern(path);
    this.hasColon = text[word.end] === ":";
    this.indent = " ".repeat(text.slice(text.lastIndexOf("\n", word.start - 1) + 1, word.start).trimStart().length);
  }

  async getItems(): Promise<Completion[]> {
    const { role, path, document: value } = this.cursor;
    const test = findEnclosingTest(value, path);
    if (test && !test.rest)
      return role === "item" ? completeTestNames(this.document, this.cursor, this.getTestBodyIndent()) : [];
    if (test?.rest && toPathPattern(test.rest) === "test_name")
      return completeTestNames(this.document, this.cursor, undefined);
    const key = test?.rest ? findKey(TEST_BODY, test.rest) : this.findKeySchema(path);
    if (role === "key") {
      const keys = test ? getArgumentKeys(this.document, value, test) : undefined;
      return [...this.completeKeys(keys ?? key?.keys), ...(await this.completeRowKeys())];
    }
    const takesColumn =
      test && /(^|_)(columns?|column_names?|column_list|field)(_\w)?$/i.test(getArgumentName(test) ?? "");
    return [
      ...(await this.completeNames(Boolean(takesColumn))),
      ...(role === "item" ? [...this.completeKeys(key?.keys), ...(await this.completeRowKeys())] : []),
      ...(key?.values ?? []).map((label): Completion => ({ label, kind: "value" })),
    ];
  }

  /** Returns the indentation for a test's body, or undefined if only its name can be inserted. */
  private getTestBodyIndent(): string | undefined {
    const { text } = this.document;
    const { word } = this.cursor;
    const isLastOnLine = /^[ \t]*(\r?\n|$)/.test(text.slice(word.end, word.end + 200));
    return isLastOnLine && text[word.start - 2] === "-" ? this.indent : undefined;
  }

  private findKeySchema(path: YamlPath): KeySchema | undefined {
    const { file, project } = this.document;
    return findYamlKey(path, isProjectFile(file), project.setup.target.type);
  }

  private completeKeys(keys: KeySchema["keys"]): Completion[] {
    const existingValue = getYamlValue(this.cursor.document, this.cursor.path);
    const hasKey = (name: string): boolean =>
      isMap(existingValue) &&
      (Object.hasOwn(existingValue, name) || (name === "data_tests" && Object.hasOwn(existingValue, "tests")));
    return Object.entries(keys ?? {}).flatMap(([label, key]): Completion[] => {
      if (hasKey(label)) return [];
      const item: Completion = { label, kind: "key", documentation: key.documentation };
      if (this.hasColon) return [item];
      const childPrefix = key.isList ? "- " : key.keys ? "" : undefined;
      const snippet = childPrefix === undefined ? undefined : `${label}:\n${this.indent}\t${childPrefix}$0`;
      const triggersCompletion =
        key.values || key.keys || ["name", "to", "field", "model", "input", "data_tests"].includes(label);
      return [{ ...item, insertText: `${label}: `, snippet, followUp: triggersCompletion ? "completion" : undefined }];
    });
  }

  /** Completes project names in a value or a list item. */
  private async completeNames(takesColumn: boolean): Promise<Completion[]> {
    const { pattern, cursor } = this;
    const { project } = this.document;
    const isNewEntry = cursor.role === "item" && !this.hasColon;
    const entry = isNewEntry ? pattern : pattern.endsWith("/name") ? pattern.slice(0, -"/name".length) : "";
    const toEntries = (items: Completion[]): Completion[] =>
      isNewEntry ? items.map((item) => ({ ...item, insertText: `name: ${item.insertText ?? item.label}` })) : items;

    if (isProjectFile(this.document.file)) return [];
    if (ENTRY_PATTERN.test(entry)) return toEntries(this.completeUndocumentedNodes());
    if (COLUMN_ENTRY_PATTERN.test(entry)) return toEntries(await this.completeUndocumentedColumns());
    if (/\/columns\/#\/data_type$/.test(pattern)) return this.completeInferredType();
    if (pattern === "unit_tests/#/model") {
      const models = project.listRefNames().filter((candidate) => candidate.resourceType === "model");
      return models.map(({ name }) => this.createNameItem(name, "model"));
    }
    if (RELATION_VALUE_PATTERN.test(pattern)) return this.completeRelations();
    const other = findReferencedTableCall(cursor.document, cursor.path);
    if (other !== undefined) return this.completeColumns(parseTableOccurrence(other));
    return takesColumn || LOCAL_COLUMN_PATTERN.test(pattern)
      ? this.completeColumns(createEntryOccurrence(cursor.path))
      : [];
  }

  private createNameItem(label: string, kind: Completion["kind"], detail?: string): Completion {
    const isQuoted = /['"]/.test(this.document.text.charAt(this.cursor.word.start - 1));
    return { label, kind, detail, insertText: isQuoted ? label : formatInlineScalar(label, "plain", "double", true) };
  }

  private completeRelations(): Completion[] {
    const { project, text } = this.document;
    const adaptQuotes = (call: string): string =>
      text[this.cursor.word.start - 1] === "'" ? call.replaceAll("'", '"') : call;
    return [
      ...project
        .listRefNames()
        .map(({ name }): Completion => ({ label: adaptQuotes(`ref('${name}')`), kind: "model" })),
      ...project
        .listSources()
        .map((node): Completion => ({ label: adaptQuotes(formatSourceCall(node)), kind: "source" })),
    ];
  }

  /** Completes nodes that have no YAML entry. Those under this file's directory come first. */
  private completeUndocumentedNodes(): Completion[] {
    const { project, file, text } = this.document;
    const { document, path, word } = this.cursor;
    const section = String(path[0]);
    const declaredNames = new Set(getYamlList(document, section).map((entry) => getYamlString(entry, "name")));
    if (section === "macros") {
      const macros = project
        .listMacros()
        .filter((candidate) => candidate.packageName === project.name && !declaredNames.has(candidate.name));
      return macros.map(({ name }) => this.createNameItem(name, "macro"));
    }
    const type = section === "analyses" ? "analysis" : section.replace(/^data_|s$/g, "");
    const directory = `${posix.dirname(file)}/`;
    const nodeFiles = project.listFiles().filter((candidate) => /\.(sql|py|csv)$/i.test(candidate));
    const sortedFiles = [
      ...nodeFiles.filter((candidate) => candidate.startsWith(directory)),
      ...nodeFiles.filter((candidate) => !candidate.startsWith(directory)),
    ];
    // A snapshot's name may differ from its file name.
    const prefix = type === "snapshot" ? "" : text.slice(word.start, this.offset);
    const files = filterAndRank(prefix, sortedFiles, (candidate) => candidate.slice(candidate.lastIndexOf("/") + 1));
    this.isPartial = files.length > MAX_SCANNED_FILES && type !== "snapshot";
    return (this.isPartial ? files.slice(0, MAX_SCANNED_FILES) : files)
      .flatMap((candidate) => project.getNodesInFile(candidate))
      .filter(
        (node) =>
          node.resourceType === type && !declaredNames.has(node.name) && (node.yamlLocation?.file ?? file) === file,
      )
      .map(({ name }) => this.createNameItem(name, "model", `${type} without a YAML entry`));
  }

  private async completeUndocumentedColumns(): Promise<Completion[]> {
    const { document, path } = this.cursor;
    const entries = getYamlList(document, ...getEnclosingEntryPath(path), "columns");
    const declaredNames = new Set(entries.map((entry) => getYamlString(entry, "name")?.toLowerCase()));
    return (await this.completeColumns(createEntryOccurrence(path))).filter(
      ({ label }) => !declaredNames.has(label.toLowerCase()),
    );
  }

  private async completeInferredType(): Promise<Completion[]> {
    const { document, path } = this.cursor;
    const name = getYamlString(document, ...path.slice(0, -1), "name")?.toLowerCase();
    const column = (await this.completeColumns(createEntryOccurrence(path))).find(
      ({ label }) => label.toLowerCase() === name,
    );
    return column?.detail ? [this.createNameItem(column.detail, "value", "from the SQL")] : [];
  }

  /** Completes column names in a unit test's row. */
  private async completeRowKeys(): Promise<Completion[]> {
    const { document, path } = this.cursor;
    const [, side] = /^unit_tests\/#\/(given\/#|expect)\/rows\/#$/.exec(this.pattern) ?? [];
    if (!side) return [];
    const input = side === "expect" ? "this" : getYamlString(document, ...path.slice(0, 4), "input");
    const call =
      input === "this" ? `ref(${JSON.stringify(getYamlString(document, ...path.slice(0, 2), "model"))})` : input;
    const columns = await this.completeColumns(parseTableOccurrence(call));
    return columns.map((item) => (this.hasColon ? item : { ...item, insertText: `${item.insertText}: ` }));
  }

  private async completeColumns(owner: Occurrence | undefined): Promise<Completion[]> {
    const [node] = owner ? resolveNodes(this.document, owner) : [];
    if (!node) return [];
    const { columns } = await loadPartialColumns(this.document.project, node);
    const prefix = this.document.text.slice(this.cursor.word.start, this.cursor.word.end);
    // A source's columns may come from this YAML list, which includes the partially typed name.
    const isCurrentWord = (name: string): boolean => name === prefix && node.resourceType === "source";
    return columns.flatMap(({ name, dataType }) =>
      isCurrentWord(name) ? [] : this.createNameItem(name, "column", dataType),
    );
  }
}
