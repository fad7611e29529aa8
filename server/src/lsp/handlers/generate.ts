import {
  generateModelsRequest,
  generateSourcesRequest,
  projectSourcesRequest,
  schemaTablesRequest,
  sourceLensesRequest,
} from "../../protocol/generate.ts";
import { createCheckedEdit } from "../checked-edit.ts";
import type { ServerContext } from "../server-context.ts";

export function registerGenerate(context: ServerContext): void {
  const { converter } = context;
  const { generate } = context.service;

  context.handleRequest(sourceLensesRequest, async ({ uri }, signal) => {
    const file = converter.toPath(uri);
    const lenses = (await generate.listSourceLenses(file, signal)) ?? [];
    return lenses.map(({ span, ...names }) => ({ ...names, range: converter.toRange({ file, span }) }));
  });

  context.handleRequest(projectSourcesRequest, ({ uri }, signal) =>
    generate.listSources(converter.toPath(uri), signal),
  );

  context.handleRequest(generateModelsRequest, async ({ uri, ...tables }, signal) => {
    const { changes, created, skipped } = await generate.planModels(converter.toPath(uri), tables, signal);
    return {
      edit: createCheckedEdit(converter, changes),
      created: created.map(({ file, ...model }) => ({ ...model, uri: converter.toUri(file) })),
      skipped: skipped.map(({ file, ...table }) => ({ ...table, uri: file && converter.toUri(file) })),
    };
  });

  context.handleRequest(schemaTablesRequest, async ({ uri, ...choice }, signal) => {
    const { file, ...schemaInfo } = await generate.listSchemaTables(converter.toPath(uri), choice, signal);
    return { ...schemaInfo, fileUri: converter.toUri(file) };
  });

  context.handleRequest(generateSourcesRequest, async ({ uri, fileUri, ...choice }, signal) => {
    const selection = { ...choice, file: converter.toPath(fileUri) };
    return { edit: createCheckedEdit(converter, await generate.planSources(converter.toPath(uri), selection, signal)) };
  });
}
