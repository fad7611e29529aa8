import * as l10n from "@vscode/l10n";

export interface Host<Outgoing, Incoming, State> {
  readonly post: (message: Outgoing) => void;
  onMessage(listener: (message: Incoming) => void): void;
  getState(): State | undefined;
  setState(state: State): void;
}

declare function acquireVsCodeApi(): {
  postMessage(message: unknown): void;
  getState(): unknown;
  setState(state: unknown): void;
};

/** Opens the message channel to the extension host and loads translations. Call once, before the first render. */
export function connectToHost<Outgoing, Incoming, State = never>(): Host<Outgoing, Incoming, State> {
  const api = acquireVsCodeApi();
  const translations = document.querySelector<HTMLMetaElement>("meta[name=translations]")?.content;
  l10n.config({ contents: decodeURIComponent(translations ?? "{}") });
  return {
    post: (message) => api.postMessage(message),
    onMessage: (listener) => window.addEventListener("message", (event) => listener(event.data as Incoming)),
    getState: () => api.getState() as State | undefined,
    setState: (state) => api.setState(state),
  };
}
