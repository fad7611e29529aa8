import type { Memento } from "vscode";

const STATE_KEY = "plumbline.lastSelector";

export function getLastSelector(state: Memento): string {
  return state.get(STATE_KEY, "");
}

export async function setLastSelector(state: Memento, selector: string): Promise<void> {
  await state.update(STATE_KEY, selector);
}
