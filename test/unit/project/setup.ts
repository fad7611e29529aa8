import type { CompileOptions, ProjectSetup } from "../../../server/src/project/api.ts";
import { createWorkspace } from "../../../server/src/project/workspace.ts";
import { parseFixture } from "../../support/fixture.ts";
import { createMemoryFileSystem } from "../../support/project.ts";

export const TARGET = { name: "dev", type: "duckdb", database: "db", schema: "main" };

export function createTestWorkspace(
  files: Map<string, string>,
  setup: Partial<ProjectSetup> = {},
  directories = ["/p"],
) {
  const setups: string[] = [];
  const reads: string[] = [];
  const memory = createMemoryFileSystem(files);
  const workspace = createWorkspace({
    fileSystem: {
      listDirectory: (directory) => memory.listDirectory(directory),
      readText: (file) => (reads.push(file) ? memory.readText(file) : undefined),
    },
    getSetup: (root) => {
      setups.push(root);
      return { target: TARGET, env: {}, vars: {}, libraryDirectories: [], ...setup };
    },
  });
  workspace.setDirectories(directories);
  return { workspace, setups, reads };
}

export function parseFixtureFiles(text: string) {
  return new Map([...parseFixture(text).files].map(([path, body]) => [`/p/${path}`, body]));
}

/** Loads the fixture `text` as a project at /p, without a language server or a dbt installation. */
export function loadProject(text: string, setup: Partial<ProjectSetup> = {}) {
  const files = parseFixtureFiles(text);
  const opened = createTestWorkspace(files, setup);
  const project = opened.workspace.findProject("/p/dbt_project.yml");
  const findNode = (name: string) =>
    project.resolveRef(name) ?? project.listNodes().find((candidate) => candidate.name === name);
  const compile = (name: string, options?: CompileOptions) => project.compile(findNode(name), options);
  return {
    ...opened,
    files,
    project,
    findNode,
    compile,
    /** Returns the compiled SQL on one line, or the failure reason. */
    getSql: (name: string, options?: CompileOptions) => {
      const compiled = compile(name, options);
      if (compiled.status === "compiled") return compiled.sql.replace(/\s+/g, " ").trim();
      return compiled.status === "unknown"
        ? `unknown: ${compiled.reason}`
        : `${compiled.diagnostic.code}: ${compiled.diagnostic.message}`;
    },
    /** Formats each diagnostic of `path` as its code and the source text of its span. */
    listDiagnostics: (path: string) =>
      project
        .getDiagnostics(`/p/${path}`)
        .map(({ code, location }) =>
          `${code} ${project.readText(location.file).slice(location.span.start, location.span.end)}`.trim(),
        ),
  };
}
