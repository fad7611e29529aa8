import { isInside, joinPath, resolvePath } from "../../base/paths.ts";
import { toText } from "../fields.ts";
import type { FileStore } from "../files.ts";
import { Memo } from "../memo.ts";
import { readYaml } from "../yaml-file.ts";
import { getInstallPath } from "./load.ts";
import { getDeclaredPaths, getProjectName, PATH_KINDS, PROJECT_FILE } from "./package.ts";

/** The part of dbt_project.yml readable without a profile: enough to list projects and assign files to them. */
export class ProjectOutline {
  private readonly summary: Memo<{ name: string | undefined; paths: string[]; generated: string[] }>;

  constructor(files: FileStore, root: string) {
    this.summary = new Memo(files.memos, () => {
      const { fields } = readYaml(files, joinPath(root, PROJECT_FILE));
      const generated = [getInstallPath(fields), toText(fields["target-path"]) ?? "target"];
      return {
        name: getProjectName(fields),
        paths: PATH_KINDS.flatMap((kind) => getDeclaredPaths(fields, kind)).map((path) => resolvePath(root, path)),
        generated: generated.map((path) => resolvePath(root, path)).filter((path) => !isInside(path, root)),
      };
    });
  }

  get name(): string | undefined {
    return this.summary.get().name;
  }

  /** Whether the file is under one of the project's paths, which may lie outside its root. */
  containsPath(file: string): boolean {
    return this.summary.get().paths.some((path) => isInside(path, file));
  }

  /** Whether dbt generates `directory`, so that a dbt_project.yml in it is not a workspace project. */
  isGeneratedDirectory(directory: string): boolean {
    return this.summary.get().generated.some((path) => isInside(path, directory));
  }
}
