import type { LineageNode } from "../../../server/src/protocol/lineage.ts";
import type { App } from "../app.ts";
import { getTestService } from "../testing/service.ts";
import { countStatuses } from "../testing/store.ts";
import { summarizeCounts } from "../testing/summary.ts";
import type { Badge } from "../webviews/lineage/messages.ts";
import { getDisplayStatus, getWorstStatus } from "../webviews/shared/display-status.ts";

export async function computeBadges(
  app: App,
  uri: string,
  nodes: readonly LineageNode[],
): Promise<Record<string, Badge>> {
  const statesById = await getTestService(app).getStates(uri);
  const badges = nodes
    .filter((node) => node.testIds.length > 0)
    .map(({ id, testIds }) => {
      const states = testIds.map((test) => statesById.get(test));
      const statuses = states.map(getDisplayStatus);
      const status = getWorstStatus(statuses);
      const matchingCount = statuses.filter((candidate) => candidate === status).length;
      const count = matchingCount === states.length ? `${matchingCount}` : `${matchingCount}/${states.length}`;
      return [id, { status, count, summary: summarizeCounts(countStatuses(states)) }] as const;
    });
  return Object.fromEntries(badges);
}
