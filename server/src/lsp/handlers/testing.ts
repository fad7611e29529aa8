import {
  findTestsRequest,
  runTestsRequest,
  type SelectedTests,
  testLensesRequest,
  testOwnersRequest,
  testResultNotification,
  testsForSaveRequest,
  testsOfOwnersRequest,
  testsOutdatedNotification,
} from "../../protocol/testing.ts";
import type { ProjectTests, RunTestsRequest } from "../../service/testing.ts";
import type { ServerContext } from "../server-context.ts";

export function registerTesting(context: ServerContext): void {
  const { converter, connection } = context;
  const { testing } = context.service;
  const toSelectedTests = ({ root, ...selection }: ProjectTests): SelectedTests => ({
    project: converter.toUri(root),
    ...selection,
  });

  context.handleRequest(testOwnersRequest, async ({ uri }, signal) => {
    const owners = await testing.listOwners(converter.toPath(uri), signal);
    return owners.map(({ file, ...owner }) => ({ ...owner, uri: converter.toUri(file) }));
  });

  context.handleRequest(testsOfOwnersRequest, async ({ uri, owners }, signal) => {
    const tests = await testing.listTests(converter.toPath(uri), owners, signal);
    return tests.map((test) => ({ ...test, location: converter.toLocation(test.location) }));
  });

  context.handleRequest(testLensesRequest, async ({ uri }, signal) => {
    const file = converter.toPath(uri);
    const result = await testing.listLenses(file, signal);
    if (!result) return null;
    return {
      project: converter.toUri(result.root),
      lenses: result.lenses.map(({ span, ...lens }) => ({ ...lens, range: converter.toRange({ file, span }) })),
    };
  });

  context.handleRequest(findTestsRequest, async ({ uri, ...query }, signal) =>
    toSelectedTests(await testing.findTests(converter.toPath(uri), query, signal)),
  );

  context.handleRequest(testsForSaveRequest, async ({ uri, before }, signal) => {
    const selection = await testing.selectTestsForSave(converter.toPath(uri), before, signal);
    return selection ? toSelectedTests(selection) : null;
  });

  context.handleRequest(runTestsRequest, async ({ uri, runId, tests, ...mode }, signal) => {
    const onResult: RunTestsRequest["onResult"] = ({ errorAt, ...result }) => {
      const located = { ...result, errorAt: errorAt && converter.toLocation(errorAt) };
      void connection.sendNotification(testResultNotification, { runId, result: located });
    };
    await testing.runTests({ ...mode, file: converter.toPath(uri), testIds: tests, onResult }, signal);
    return null;
  });

  testing.watchOutdatedResults(
    (root, tests) =>
      void connection.sendNotification(testsOutdatedNotification, { project: converter.toUri(root), tests }),
  );
}
