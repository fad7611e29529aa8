import { repr } from "../../jinja/index.ts";
import type { Project } from "../../project/api.ts";
import type { DocumentationCatalog } from "../../protocol/documentation.ts";
import { formatSourceCall } from "../../semantic/nodes.ts";
import { getTestSignatures } from "../../semantic/properties/test-signatures.ts";

export function getDocumentationCatalog(project: Project): DocumentationCatalog {
  const isInRootProject = ({ packageName }: { packageName: string }): number => Number(packageName === project.name);
  return {
    tests: getTestSignatures(project),
    docs: project
      .listDocBlocks()
      .map(({ name, packageName, text }) => ({ name, packageName, text }))
      .sort((a, b) => isInRootProject(b) - isInRootProject(a)),
    relations: [
      ...new Set(project.listRefNames().map(({ name }) => `ref(${repr(name)})`)),
      ...project.listSources().map(formatSourceCall),
    ],
  };
}
