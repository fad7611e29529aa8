import type { Memento } from "vscode";

const STATE_KEY = "plumbline.targets";

/** Returns the selected target names, keyed by the URI of each project's dbt_project.yml. */
export function getSelectedTargets(state: Memento): Record<string, string> {
  return state.get(STATE_KEY, {});
}

export async function storeSelectedTarget(state: Memento, uri: string, target: string): Promise<void> {
  await state.update(STATE_KEY, { ...getSelectedTargets(state), [uri]: target });
}
