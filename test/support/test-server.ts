import { onTestFinished } from "vitest";
import { startServer } from "./lsp-client.ts";

/** Starts a server that is killed when the test ends, with helpers for common requests. */
export async function startTestServer(directory: string, options?: Parameters<typeof startServer>[1]) {
  const server = await startServer(directory, options);
  onTestFinished(() => void server.child.kill("SIGKILL"));
  const requestCompiled = (path: string) =>
    server.request("plumbline/compiled", { uri: server.uri(path), fullRefresh: false });
  return {
    ...server,
    requestCompiled,
    /** Returns the compiled SQL, or the message that explains its absence. */
    async getCompiledSql(path: string): Promise<string | undefined> {
      const response = await requestCompiled(path);
      return (response?.sql ?? response?.message)?.trim();
    },
    /** Replaces the file's text, and returns the completion labels at its `$0`. */
    async listCompletionLabels(path: string, markedText = "{{ ref('$0') }}"): Promise<string[]> {
      const response = await server.request("textDocument/completion", server.edit(path, markedText));
      return (response?.items ?? []).map(({ label }) => label).sort();
    },
    listMessages: (path: string) => server.getDiagnostics(path)?.map(({ message }) => message),
    listProjectNames: async (): Promise<string[]> =>
      (await server.request("plumbline/projects", {})).map(({ name }) => name).sort(),
  };
}
