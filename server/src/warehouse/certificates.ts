import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { getCACertificates } from "node:tls";
import { resolvePath } from "../base/paths.ts";
import type { Variables } from "../dbt/variables.ts";
import { WarehouseError } from "./warehouse.ts";

/** The name of a certificate in a directory that `openssl rehash` has indexed. */
const HASHED_FILE_NAME = /^[0-9a-f]{8}\.\d+$/;

/** Reads a PEM file or an OpenSSL certificate directory. `settingName` identifies the source of `path` in errors. */
export function readCaBundle(path: string, settingName: string): string[] {
  try {
    const files = statSync(path).isDirectory()
      ? readdirSync(path).flatMap((name) => (HASHED_FILE_NAME.test(name) ? join(path, name) : []))
      : [path];
    return files.map((file) => readFileSync(file, "utf8"));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new WarehouseError("credentials", `Cannot read the CA bundle ${path}, set by ${settingName} (${code}).`);
  }
}

/** Node's bundled roots, the operating system's trust store, and the project's `NODE_EXTRA_CA_CERTS`. */
export function getDefaultCertificates(variables: Variables, root: string): string[] {
  const path = variables.NODE_EXTRA_CA_CERTS;
  // Node has already loaded the path from this process's environment, and only warns when it is invalid.
  const isLoaded = !path || path === process.env.NODE_EXTRA_CA_CERTS;
  const extra = isLoaded ? [] : readCaBundle(resolvePath(root, path), "NODE_EXTRA_CA_CERTS");
  return [...new Set([...getCACertificates("default"), ...getCACertificates("system"), ...extra])];
}
