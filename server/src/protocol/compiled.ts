import { type Location, RequestType } from "vscode-languageserver-protocol";

export interface CompiledParams {
  readonly uri: string;
  readonly fullRefresh: boolean;
  /** Resolve the template's lookups on the warehouse. Set only on an explicit user request. */
  readonly queriesWarehouse?: boolean;
}

export type CompiledPreview = { readonly name: string; readonly isIncremental: boolean } & (
  | { readonly status: "compiled"; readonly sql: string }
  | { readonly status: "unknown"; readonly message: string; readonly needsWarehouse: boolean }
  | { readonly status: "error"; readonly message: string; readonly location: Location }
);

/** Returns null for a file that defines no SQL node. */
export const compiledRequest = new RequestType<CompiledParams, CompiledPreview | null, unknown>("plumbline/compiled");
