import {
  checkSetupRequest,
  chooseTargetRequest,
  projectStatusRequest,
  type SetupCheck,
  setupProgressNotification,
} from "../../protocol/setup.ts";
import type { ServerContext } from "../server-context.ts";

export function registerSetup(context: ServerContext): void {
  const { service, converter, connection } = context;

  context.handleRequest(projectStatusRequest, ({ uri }) => {
    const result = service.setup.getStatus(uri ? converter.toPath(uri) : undefined);
    if (!result) return null;
    const { root, ...status } = result;
    return { ...status, uri: converter.toUri(`${root}/dbt_project.yml`) };
  });

  context.handleRequest(chooseTargetRequest, async ({ uri, target }, signal) => {
    await service.setup.switchTarget(converter.toPath(uri), target, signal);
    return null;
  });

  context.handleRequest(checkSetupRequest, async ({ uri, runId }, signal) => {
    const done: SetupCheck[] = [];
    const onBegin = async (current: string): Promise<void> => {
      if (runId !== undefined) await connection.sendNotification(setupProgressNotification, { runId, done, current });
    };
    await service.setup.checkSetup(converter.toPath(uri), { onBegin, onCheck: (check) => done.push(check) }, signal);
    return done;
  });
}
