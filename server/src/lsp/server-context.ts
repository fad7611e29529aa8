import type { Connection, InitializeParams, RequestType } from "vscode-languageserver";
import type { ProjectService } from "../service/project-service.ts";
import type { Converter } from "./convert.ts";

/** The server API for request handlers. Each file in `handlers/` exports one function that takes it. */
export interface ServerContext {
  readonly connection: Connection;
  /** The parameters of the client's `initialize` request. */
  readonly client: InitializeParams;
  readonly service: ProjectService;
  readonly converter: Converter;
  /** Registers `handler` for the request `type`. A UserError's message becomes the response's error message. */
  handleRequest<Params, Result>(
    type: RequestType<Params, Result, unknown>,
    handler: (params: Params, signal: AbortSignal) => Result | Promise<Result>,
  ): void;
}
