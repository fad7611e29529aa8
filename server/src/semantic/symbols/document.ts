import { posix } from "node:path";
import { containsOffset } from "../../base/span.ts";
import { parseTemplate, scanBlocks, type Template } from "../../jinja/index.ts";
import type { OwningPackage, Project } from "../../project/api.ts";
import { parsePythonCalls } from "../../project/nodes/python.ts";
import { parseYamlTree, type YamlTree } from "../../yaml/index.ts";
import { findTemplateOccurrences } from "./jinja-occurrences.ts";
import { type FileKind, getFileKind, isProjectFile, isSettingsFile, type Occurrence } from "./occurrence.ts";
import { findYamlOccurrences } from "./yaml-occurrences.ts";

/** A snapshot of one project file, valid for the duration of a request. */
export class Document {
  readonly project: Project;
  readonly file: string;
  readonly text: string;
  readonly kind: FileKind;
  private cachedOwningPackage: OwningPackage | undefined;
  private cachedTemplate: Template | undefined;
  private cachedOccurrences: readonly Occurrence[] | undefined;

  constructor(project: Project, file: string) {
    this.project = project;
    this.file = file;
    this.text = project.readText(file) ?? "";
    const isSettings = isSettingsFile(file) && posix.dirname(file) === project.root;
    this.kind = isSettings ? "other" : getFileKind(file);
  }

  /** The project or package that the file belongs to. */
  get owningPackage(): OwningPackage {
    this.cachedOwningPackage ??= this.project.getOwningPackage(this.file);
    return this.cachedOwningPackage;
  }

  get template(): Template {
    this.cachedTemplate ??= parseTemplate(this.text, this.file);
    return this.cachedTemplate;
  }

  get tree(): YamlTree {
    return parseYamlTree(this.text);
  }

  get occurrences(): readonly Occurrence[] {
    this.cachedOccurrences ??= this.parseOccurrences();
    return this.cachedOccurrences;
  }

  /** Returns the occurrences at `offset`, innermost first. */
  findOccurrences(offset: number): Occurrence[] {
    const candidates =
      this.kind === "yaml" ? findYamlOccurrences(this.tree, isProjectFile(this.file), offset) : this.occurrences;
    const getLength = ({ enclosingSpan }: Occurrence): number => enclosingSpan.end - enclosingSpan.start;
    return candidates
      .filter(({ enclosingSpan }) => containsOffset(enclosingSpan, offset))
      .sort((a, b) => getLength(a) - getLength(b));
  }

  private parseOccurrences(): readonly Occurrence[] {
    switch (this.kind) {
      case "sql":
        return findTemplateOccurrences(this.template);
      case "yaml":
        return findYamlOccurrences(this.tree, isProjectFile(this.file));
      case "python":
        return parsePythonCalls(this.text, this.file).flatMap((call) => findTemplateOccurrences(call));
      case "markdown":
        return scanBlocks(this.text).blocks.flatMap(({ tag, name: { name, start, end } }) => {
          const span = { start, end };
          return tag === "docs"
            ? { name, span, enclosingSpan: span, symbol: { kind: "block", tag }, isDeclaration: true }
            : [];
        });
      default:
        return [];
    }
  }
}
