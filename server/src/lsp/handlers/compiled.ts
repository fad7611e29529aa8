import { type CompiledPreview, compiledRequest } from "../../protocol/compiled.ts";
import type { ServerContext } from "../server-context.ts";

export function registerCompiled(context: ServerContext): void {
  const { service, converter } = context;
  context.handleRequest(compiledRequest, async ({ uri, ...mode }, signal): Promise<CompiledPreview | null> => {
    const compiled = await service.nodes.compileFile(converter.toPath(uri), mode, signal);
    if (compiled?.status !== "error") return compiled ?? null;
    return { ...compiled, location: converter.toLocation(compiled.location) };
  });
}
