import { groupByKeys } from "../../base/collections.ts";
import { KeyedCache, Memo, MemoTable } from "../memo.ts";
import { getFilePath } from "../packages/package.ts";
import { type SchemaEntry, SECTIONS, type Section } from "./entry.ts";
import type { SchemaEnvironment } from "./schema-file.ts";
import { SchemaFile } from "./schema-file.ts";

/** Above this many searches, parsing every file is cheaper than a text search per name. */
const MAX_TEXT_SEARCHES = 60;
/** The files are then parsed over this many further searches, to amortize the cost. */
const SEARCHES_TO_READ_ALL = 180;

/** Returns a predicate for whether a text contains `name` as a complete word after a colon. */
function createValueMatcher(name: string): (text: string) => boolean {
  const literal = name.replace(/[^\w\x80-\uffff]/g, "\\$&");
  // The name comes first in the pattern, since it is far rarer than a colon.
  const pattern = new RegExp(`${literal}(?!\\w)(?<=:\\s*["']?${literal})`);
  return (text) => name !== "" && text.includes(name) && pattern.test(text);
}

/** The entries of all properties files, by name. */
export class SchemaIndex {
  private readonly environment: SchemaEnvironment;
  private readonly caches: readonly KeyedCache<unknown, SchemaFile>[];
  private readonly byName: Memo<ReadonlyMap<string, readonly SchemaFile[]>>;
  private readonly nonLiteralFiles: Memo<ReadonlySet<SchemaFile>>;
  private readonly tables: ReadonlyMap<Section, MemoTable<SchemaEntry>>;
  private readonly filesBySection: MemoTable<SchemaFile>;
  private searchCount = 0;
  private hasReadAll = false;

  constructor(environment: SchemaEnvironment) {
    this.environment = environment;
    this.byName = new Memo(environment.memos, () => groupByKeys(this.listFiles(), (file) => file.names.get()));
    this.nonLiteralFiles = new Memo(
      environment.memos,
      () => new Set(this.listFiles().filter((file) => file.hasNonLiteralNames.get())),
    );
    this.tables = new Map(
      SECTIONS.map((section) => [section, new MemoTable(environment.memos, (name) => this.findEntries(section, name))]),
    );
    this.filesBySection = new MemoTable(environment.memos, (section) =>
      this.listFiles().filter((file) => this.getText(file).includes(section)),
    );
    this.caches = environment.packages.projectPackages.map(
      (pkg) =>
        new KeyedCache(
          environment.memos,
          () => pkg.getFilesByRole("properties"),
          getFilePath,
          (source) => new SchemaFile(environment, pkg, source),
        ),
    );
  }

  get isFullyLoaded(): boolean {
    return this.hasReadAll;
  }

  listFiles(): SchemaFile[] {
    return this.caches.flatMap((cache) => cache.listValues());
  }

  findFile(file: string): SchemaFile | undefined {
    for (const cache of this.caches) {
      const schemaFile = cache.get(file);
      if (schemaFile) return schemaFile;
    }
    return undefined;
  }

  /** A versioned model also matches its versions' file stems. A unit test matches its model's name. */
  getEntries(section: Section, name: string): readonly SchemaEntry[] {
    return this.tables.get(section)?.get(name) ?? [];
  }

  listEntries(section?: Section): SchemaEntry[] {
    this.hasReadAll = true;
    const entries = this.listFiles().flatMap((file) => file.content.get().entries);
    return section ? entries.filter((entry) => entry.section === section) : entries;
  }

  private findEntries(section: Section, name: string): readonly SchemaEntry[] {
    const files = this.isFullyLoaded ? (this.byName.get().get(name) ?? []) : this.findCandidateFiles(section, name);
    const matches: SchemaEntry[] = [];
    for (const file of files) {
      for (const entry of file.content.get().byName.get(name) ?? []) if (entry.section === section) matches.push(entry);
    }
    return matches;
  }

  /** Finds by text search the files that may declare `name`, so that early requests avoid parsing all YAML. */
  private findCandidateFiles(section: Section, name: string): readonly SchemaFile[] {
    const files = this.filesBySection.get(section);
    if (files.length > 0 && ++this.searchCount > MAX_TEXT_SEARCHES) this.loadNextBatch();
    const isNamed = createValueMatcher(name);
    // The file `orders_v2` is described under the name `orders`.
    const versioned = [...name.matchAll(/_v/g)].map(({ index }) => createValueMatcher(name.slice(0, index)));
    const nonLiteralFiles = this.nonLiteralFiles.get();
    return files.filter((file) => {
      const text = this.getText(file);
      return (
        nonLiteralFiles.has(file) || isNamed(text) || versioned.some((test) => test(text) && text.includes("versions"))
      );
    });
  }

  private loadNextBatch(): void {
    const files = this.listFiles();
    const batchSize = Math.ceil(files.length / SEARCHES_TO_READ_ALL);
    const end = (this.searchCount - MAX_TEXT_SEARCHES) * batchSize;
    for (const file of files.slice(end - batchSize, end)) file.names.get();
    this.hasReadAll = end >= files.length;
  }

  private getText({ source }: SchemaFile): string {
    return this.environment.files.getText(source.file) ?? "";
  }
}
