import { posix } from "node:path";
import type { FileChange } from "../../base/edits.ts";
import { getRelativePath } from "../../base/paths.ts";
import { UserError } from "../../base/user-error.ts";
import type { Project, ProjectNode } from "../../project/api.ts";
import {
  isMutableMap,
  MutableYamlDocument,
  type MutableYamlMap,
  type MutableYamlValue,
} from "../../yaml/edit/index.ts";
import { getYamlString, getYamlValue, loadYaml, type YamlPath, type YamlValue } from "../../yaml/index.ts";
import { getDisplayName } from "../nodes.ts";
import { type Conventions, detectConventions } from "./conventions.ts";
import { createNamedEntry, getMapItems, getOrCreateList } from "./draft-keys.ts";
import { EntryEditor } from "./entry-editor.ts";
import { getEntryName, NodeEntry } from "./node-entry.ts";
import {
  checkPropertiesFile,
  getSectionKey,
  type NodeDescriptor,
  PropertyFileLocator,
} from "./property-file-locator.ts";

export interface PropertyFile {
  readonly draft: MutableYamlDocument;
  readonly conventions: Conventions;
  readonly isNew: boolean;
}

export interface PropertyFileChanges {
  readonly changes: readonly FileChange[];
  /** Labels of the other entries that change through an anchor. */
  readonly alsoChanges: readonly string[];
}

export function getPackageReadOnlyReason(project: Project, node: ProjectNode): string | undefined {
  if (node.packageName === project.name) return undefined;
  return `${getDisplayName(node)} belongs to the package ${node.packageName}, whose files \`dbt deps\` replaces.`;
}

/** Finds the entry of `node` in `root`, the parsed value of its YAML file. */
function findNodeEntry(root: MutableYamlMap, node: ProjectNode): NodeEntry | undefined {
  const getMapping = (path: YamlPath | undefined): MutableYamlMap | undefined => {
    const value = path && (getYamlValue(root, path) as MutableYamlValue | undefined);
    return isMutableMap(value) ? value : undefined;
  };
  const main = getMapping(node.yamlLocation?.path);
  return main && new NodeEntry(main, getMapping(node.version?.yamlLocation.path));
}

/** Pending edits to a project's YAML files. Create one for each action. Methods throw a `UserError` on failure. */
export class PropertyFiles {
  private readonly project: Project;
  private fileLocator: PropertyFileLocator | undefined;
  private readonly files = new Map<string, PropertyFile>();
  private readonly sections = new Map<MutableYamlValue[], Map<string, MutableYamlMap>>();

  constructor(project: Project, fileLocator?: PropertyFileLocator) {
    this.project = project;
    this.fileLocator = fileLocator;
  }

  open(file: string): PropertyFile {
    const cached = this.files.get(file);
    if (cached) return cached;
    const text = this.project.readText(file);
    const draft = new MutableYamlDocument(text ?? "");
    if (Object.keys(draft.root).length === 0) draft.root.version = 2;
    const opened = { draft, conventions: detectConventions(this.project, draft.root), isNew: text === undefined };
    this.files.set(file, opened);
    return opened;
  }

  /** If `node` has no entry, creates one in `selectedFile`, or by default in the file that its siblings use. */
  createEditor(node: ProjectNode, selectedFile?: string): EntryEditor {
    const readOnlyReason = getPackageReadOnlyReason(this.project, node);
    if (readOnlyReason) throw new UserError(readOnlyReason);
    if (!node.yamlLocation) return this.createNewEntryEditor(node, selectedFile, node);
    const { draft, conventions } = this.open(node.yamlLocation.file);
    const entry = findNodeEntry(draft.root, node);
    if (!entry)
      throw new UserError(
        `Cannot read the entry of ${getDisplayName(node)}. Fix ${this.getRelativePath(node.yamlLocation.file)} first.`,
      );
    return new EntryEditor(this.project, entry, conventions, node);
  }

  createNewEntryEditor(descriptor: NodeDescriptor, selectedFile?: string, node?: ProjectNode): EntryEditor {
    this.fileLocator ??= new PropertyFileLocator(this.project);
    const unparsableFile = this.fileLocator.findUnparsableFile(descriptor);
    if (unparsableFile)
      throw new UserError(
        `${this.getRelativePath(unparsableFile)} references ${descriptor.name} but has a YAML syntax error. Fix it first.`,
      );
    const file =
      selectedFile ??
      this.fileLocator.getCandidateFiles(descriptor)[0] ??
      `${posix.dirname(descriptor.file)}/schema.yml`;
    checkPropertiesFile(this.project, file);
    const { draft, conventions } = this.open(file);
    const main = this.getOrCreateEntry(draft.root, getSectionKey(descriptor), descriptor.name);
    return new EntryEditor(this.project, new NodeEntry(main), conventions, node);
  }

  /** Returns the item called `name` in the list `parent[key]`, creating the list and the item if they are missing. */
  getOrCreateEntry(parent: MutableYamlMap, key: string, name: string): MutableYamlMap {
    const list = getOrCreateList(parent, key);
    const byName =
      this.sections.get(list) ?? new Map(getMapItems(parent, key).map((item) => [getEntryName(item), item]));
    this.sections.set(list, byName);
    const entry = byName.get(name) ?? createNamedEntry(name);
    if (!byName.has(name)) list.push(entry);
    byName.set(name, entry);
    return entry;
  }

  /**
   * Computes the file changes. `data_type`, which is specific to one table, and `unsharedKeys` never propagate through
   * an anchor.
   */
  finish({ unsharedKeys = [] as readonly string[], setsTypes = true } = {}): PropertyFileChanges {
    const changes: FileChange[] = [];
    const alsoChanges = new Set<string>();
    for (const [file, { draft, isNew }] of this.files) {
      const result = draft.computeEdits({ unsharedKeys: ["data_type", ...unsharedKeys] });
      if (!result.ok) throw new UserError(`${this.getRelativePath(file)} was not changed. ${result.reason}`);
      const value = result.alsoChanges.length > 0 ? loadYaml(result.text).value : null;
      for (const path of result.alsoChanges) {
        if (setsTypes && ["data_type", "columns"].includes(String(path.at(-1)))) {
          throw new UserError(
            `${this.getRelativePath(file)} was not changed: ${formatEntryLabel(value, path)} shares these columns through an anchor, ` +
              "and could get incorrect types. Sync both with `plumbline sync`, or give each a separate `columns` list.",
          );
        }
        alsoChanges.add(formatEntryLabel(value, path));
      }
      if (isNew) changes.push({ kind: "create", file, text: result.text });
      else if (result.edits.length > 0) changes.push({ kind: "edit", file, before: draft.text, edits: result.edits });
    }
    return { changes, alsoChanges: [...alsoChanges] };
  }

  /**
   * Like `finish`, for changes without a confirmation prompt: throws if another entry would change through an anchor.
   */
  finishUnshared(): readonly FileChange[] {
    const { changes, alsoChanges } = this.finish({ unsharedKeys: ["description"] });
    if (alsoChanges.length === 0) return changes;
    throw new UserError(`Nothing was written, since ${alsoChanges.join(", ")} would change too, through an anchor.`);
  }

  private getRelativePath(file: string): string {
    return getRelativePath(this.project.root, file);
  }
}

/** Joins the entry names along `path`, as in `customers.id`. */
function formatEntryLabel(root: YamlValue, path: YamlPath): string {
  const names = path.flatMap((segment, depth) => {
    const item = typeof segment === "number" ? getYamlValue(root, path.slice(0, depth + 1)) : undefined;
    const version = getYamlString(item, "v");
    return getYamlString(item, "name") ?? (version === undefined ? [] : `v${version}`);
  });
  return (names.length > 0 ? names : path).join(".");
}
