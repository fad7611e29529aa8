import type { CommandRegistry } from "../command-registry.ts";

export function registerDebug(registry: CommandRegistry): void {
  registry.addCommand(
    "debug",
    "print the detected dbt installation and profile, and test the connection",
    async ({ service, request, signal, printRecord }) => {
      const { formatSetupCheck } = await import("../../protocol/setup.ts");
      return service.setup.checkSetup(
        request.file,
        { onCheck: (check) => printRecord(check, formatSetupCheck(check)) },
        signal,
      );
    },
  );
}
