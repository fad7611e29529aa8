import { owningProjectRequest, projectsRequest } from "../../protocol/workspace.ts";
import type { ServerContext } from "../server-context.ts";

export function registerProjects(context: ServerContext): void {
  const { service, converter } = context;

  context.handleRequest(projectsRequest, () =>
    service.setup.listProjects().map(({ root, name }) => ({ uri: converter.toUri(root), name })),
  );

  context.handleRequest(owningProjectRequest, ({ uri }) => {
    const root = service.setup.findProjectRoot(converter.toPath(uri));
    return root === undefined ? null : converter.toUri(root);
  });
}
