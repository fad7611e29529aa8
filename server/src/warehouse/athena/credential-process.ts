import { exec } from "node:child_process";
import { promisify } from "node:util";
import { WarehouseError } from "../warehouse.ts";
import type { CredentialProvider, Credentials } from "./aws-sdk.ts";
import type { AwsEnvironment } from "./shared-config.ts";

const REFRESH_MARGIN = 5 * 60_000;

/**
 * Runs `command` in dbt's directory and environment, which the SDK's provider cannot. All clients share the result
 * until it expires, since each run may prompt the user.
 */
export function createProcessProvider(command: string, environment: AwsEnvironment): CredentialProvider {
  let result: Promise<Credentials> | undefined;
  let refreshTime = Infinity;
  const refreshCredentials = async (): Promise<Credentials> => {
    refreshTime = Infinity;
    try {
      const credentials = await runCredentialProcess(command, environment);
      const lifetime = (credentials.expiration?.getTime() ?? Infinity) - Date.now();
      // A helper may return cached keys that are already within the margin. It must not run for every request then.
      refreshTime = Date.now() + lifetime - Math.min(REFRESH_MARGIN, lifetime / 2);
      return credentials;
    } catch (error) {
      result = undefined;
      throw error;
    }
  };
  return () => {
    if (!result || Date.now() >= refreshTime) result = refreshCredentials();
    return result;
  };
}

/** An error never quotes the command line or standard output, which may hold a secret. */
async function runCredentialProcess(command: string, { root, variables }: AwsEnvironment): Promise<Credentials> {
  const execution = promisify(exec)(command, { cwd: root, env: variables, windowsHide: true });
  execution.child.stdin?.end();
  const { stdout } = await execution.catch((error: { code?: unknown; stderr?: string }) => {
    throw new WarehouseError("credentials", `credential_process failed (${error.code}): ${error.stderr?.trim()}`);
  });
  const { Version, AccessKeyId, SecretAccessKey, SessionToken, Expiration } = parseOutput(stdout);
  if (Version !== 1 || !AccessKeyId || !SecretAccessKey) {
    throw new WarehouseError(
      "credentials",
      'credential_process must print a JSON object with "Version": 1, "AccessKeyId" and "SecretAccessKey".',
    );
  }
  return {
    accessKeyId: AccessKeyId,
    secretAccessKey: SecretAccessKey,
    sessionToken: SessionToken ?? undefined,
    expiration: Expiration ? new Date(Expiration) : undefined,
  };
}

function parseOutput(
  stdout: string,
): { Version?: unknown } & Partial<Record<"AccessKeyId" | "SecretAccessKey" | "SessionToken" | "Expiration", string>> {
  try {
    return JSON.parse(stdout) ?? {};
  } catch {
    return {};
  }
}
