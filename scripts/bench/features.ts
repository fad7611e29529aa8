import { setTimeout as sleep } from "node:timers/promises";
import { plumblineCommand } from "../../test/support/cli.ts";
import type { TestServer } from "../../test/support/lsp-client.ts";
import type { BenchmarkProject } from "./benchmark-project.ts";
import { EditableRange, withServer } from "./editing.ts";
import { formatRefLine } from "./latency.ts";
import { measureCommand } from "./processes.ts";
import { type BenchmarkContext, formatCount, formatDuration, formatUsage, type ReportLine } from "./report.ts";

const COMMANDS = ["compile", "columns", "check"];
const DELAY_MILLISECONDS = 50;

export async function benchmarkCommands({ project: { root } }: BenchmarkContext): Promise<ReportLine[]> {
  const lines: ReportLine[] = [];
  for (const command of COMMANDS) {
    const cost = await measureCommand([process.execPath, plumblineCommand, command, "--json"], root, {
      allowDiagnostics: true,
    });
    lines.push({ measure: `\`plumbline ${command}\`, whole project`, plumbline: formatUsage(cost) });
  }
  return lines;
}

type TimedRequest = readonly [title: string, method: string, params: object];

function createRequests(
  server: TestServer,
  { hub, yaml }: BenchmarkProject,
  referencingRange: EditableRange,
): TimedRequest[] {
  const uri = server.uri(hub.file);
  const node = { uri, id: hub.id };
  const refParams = referencingRange.getCursorParams(formatRefLine(`${hub.name[0]}$0`));
  const change = { kind: "set", nodeId: hub.id, column: hub.column, field: "description", value: "New text" };
  const yamlDocument = yaml && server.edit(yaml).textDocument;
  return [
    ["References", "textDocument/references", { ...refParams, context: { includeDeclaration: false } }],
    ["Rename", "textDocument/rename", { ...refParams, newName: `${hub.name}_renamed` }],
    ["Workspace symbols", "workspace/symbol", { query: hub.name.slice(0, 3) }],
    ["Lineage: children", "plumbline/lineageNeighbours", { ...node, direction: "children" }],
    ["Lineage: a column's path", "plumbline/columnPath", { ...node, column: hub.column }],
    ["Documentation editor: open", "plumbline/documentation", { uri }],
    ["Documentation editor: its forms", "plumbline/documentationCatalog", { uri }],
    ["Documentation editor: save", "plumbline/saveDocumentation", { uri, changes: [change] }],
    ["Test Explorer's tree", "plumbline/testOwners", { uri }],
    ["Tests for a save", "plumbline/testsForSave", { uri }],
    ["Tests by selector", "plumbline/findTests", { uri, selector: `${hub.name}+` }],
    ...(yamlDocument
      ? ([
          ["Largest YAML file: outline", "textDocument/documentSymbol", { textDocument: yamlDocument }],
          ["Largest YAML file: test lenses", "plumbline/testLenses", { uri: yamlDocument.uri }],
          ["Largest YAML file: source lenses", "plumbline/sourceLenses", { uri: yamlDocument.uri }],
        ] as const)
      : []),
  ];
}

async function timeRequest(server: TestServer, method: string, params: object): Promise<number> {
  const start = performance.now();
  await server.request(method, params);
  return performance.now() - start;
}

/** Times each request on the model with the most children: once after indexing, and again after an edit. */
export function benchmarkFeatures({ project }: BenchmarkContext): Promise<ReportLine[]> {
  return withServer(project.root, {}, async (server) => {
    const { hub, models } = project;
    const referencingRange = new EditableRange(server, models.find((file) => file !== hub.file) ?? models[0], {
      initialText: formatRefLine(hub.name),
    });
    const edited = new EditableRange(server, hub.file);
    const requests = createRequests(server, project, referencingRange);
    await server.waitForIndex();
    const lines: ReportLine[] = [
      { measure: `On \`${hub.name}\``, plumbline: `${formatCount(hub.childCount)} children` },
    ];
    for (const [title, method, params] of requests) {
      await sleep(DELAY_MILLISECONDS);
      const first = await timeRequest(server, method, params);
      edited.write(`-- ${title}`);
      await sleep(DELAY_MILLISECONDS);
      const afterEdit = await timeRequest(server, method, params);
      lines.push({
        measure: title,
        plumbline: `${formatDuration(first)} first, ${formatDuration(afterEdit)} after an edit`,
      });
    }
    return lines;
  });
}
