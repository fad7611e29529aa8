import { execFileSync, spawn } from "node:child_process";
import { generateKeyPairSync, pbkdf2Sync, randomBytes } from "node:crypto";
import { mkdirSync, openSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { getToolDirectory } from "../../scripts/tools.ts";
import { offlineEnvironment } from "./offline.ts";
import { findFreePort } from "./ports.ts";

export const TRINO_PASSWORD = "rig-password";

const ACCESS_RULES = {
  catalogs: [{ user: "nosystem", catalog: "system", allow: "none" }, { allow: "all" }],
  tables: [
    { user: "restricted", catalog: "system", schema: "metadata", table: "table_comments", privileges: [] },
    { user: "restricted", table: "secret", privileges: [] },
    { user: "restricted", table: "staff", privileges: ["SELECT"], columns: [{ name: "salary", allow: false }] },
    { privileges: ["SELECT", "INSERT", "DELETE", "UPDATE", "OWNERSHIP", "GRANT_SELECT"] },
  ],
  impersonation: [{ original_user: "alice", new_user: "bob" }],
};

/** Starts a detached single-node Trino, and writes its ports and PID to `rig.json` in `directory`. */
export async function launchTrino(directory: string): Promise<void> {
  const installDirectory = join(getToolDirectory("trino"), "opt", "trino-server");
  const etc = join(directory, "etc");
  for (const path of ["etc/catalog", "plugin", "hive", "iceberg", "glue"]) {
    mkdirSync(join(directory, path), { recursive: true });
  }
  for (const plugin of ["hive", "iceberg", "memory", "tpch", "password-authenticators"]) {
    symlinkSync(join(installDirectory, "plugin", plugin), join(directory, "plugin", plugin));
  }
  writeKeys(etc);
  writeFileSync(join(etc, "rules.json"), JSON.stringify(ACCESS_RULES));

  const [port, tlsPort] = await Promise.all([findFreePort(), findFreePort()]);
  for (const [name, values] of Object.entries(createPropertyFiles(directory, port, tlsPort))) {
    const lines = Object.entries(values).map(([key, value]) => `${key}=${value}\n`);
    writeFileSync(join(etc, `${name}.properties`), lines.join(""));
  }

  const log = openSync(join(directory, "trino.log"), "w");
  const java = spawn(
    join(getToolDirectory("trino"), "bin", "java"),
    [
      ...["-Xmx1G", "-XX:+UseG1GC", "-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=256m"],
      ...["-XX:+ExitOnOutOfMemoryError", "-Djdk.attach.allowAttachSelf=true", "-Dfile.encoding=UTF-8"],
      ...["-cp", `${installDirectory}/lib/*`, `-Dconfig=${etc}/config.properties`, "io.trino.server.TrinoServer"],
    ],
    {
      cwd: directory,
      detached: true,
      stdio: ["ignore", log, log],
      env: { ...process.env, ...offlineEnvironment, LC_ALL: "C.UTF-8" },
    },
  );
  java.unref();
  writeFileSync(join(directory, "rig.json"), JSON.stringify({ port, tlsPort, pid: java.pid }));
}

function writeKeys(etc: string): void {
  const createSelfSignedCertificate = (name: string, ...subject: string[]) =>
    execFileSync(
      "openssl",
      [..."req -x509 -newkey rsa:2048 -nodes -days 365".split(" "), ...subject, "-keyout", `${name}.key`].concat([
        "-out",
        `${name}.crt`,
      ]),
      { cwd: etc, stdio: "ignore" },
    );
  createSelfSignedCertificate(
    "server",
    "-subj",
    "/CN=localhost",
    "-addext",
    "subjectAltName=DNS:localhost,IP:127.0.0.1",
  );
  createSelfSignedCertificate("client", "-subj", "/CN=carol");
  const parts = ["server.key", "server.crt"].map((name) => readFileSync(join(etc, name)));
  writeFileSync(join(etc, "server.pem"), Buffer.concat(parts));

  const jwt = generateKeyPairSync("rsa", { modulusLength: 2048 });
  writeFileSync(join(etc, "jwt.key"), jwt.privateKey.export({ type: "pkcs8", format: "pem" }));
  writeFileSync(join(etc, "jwt.pem"), jwt.publicKey.export({ type: "spki", format: "pem" }));

  const salt = randomBytes(16);
  const hash = pbkdf2Sync(TRINO_PASSWORD, salt, 1000, 64, "sha1");
  writeFileSync(join(etc, "password.db"), `alice:1000:${salt.toString("hex")}:${hash.toString("hex")}\n`);
}

function createPropertyFiles(directory: string, port: number, tlsPort: number): Record<string, object> {
  const createHiveCatalog = (data: string) => ({
    "connector.name": "hive",
    "hive.metastore": "file",
    "hive.metastore.catalog.dir": `file://${directory}/${data}`,
    "hive.security": "allow-all",
  });
  return {
    config: {
      "node.environment": "test",
      "node.id": "rig",
      "node.bind-ip": "127.0.0.1",
      "node.internal-address": "127.0.0.1",
      "plugin.dir": `${directory}/plugin`,
      coordinator: true,
      "node-scheduler.include-coordinator": true,
      "discovery.uri": `http://127.0.0.1:${port}`,
      "query.max-memory-per-node": "512MB",
      "query.min-expire-age": "30s",
      "task.concurrency": 2,
      "http-server.http.port": port,
      "http-server.log.enabled": false,
      "http-server.https.enabled": true,
      "http-server.https.port": tlsPort,
      "http-server.https.keystore.path": `${directory}/etc/server.pem`,
      "http-server.https.truststore.path": `${directory}/etc/client.crt`,
      "http-server.authentication.type": "PASSWORD,JWT,CERTIFICATE",
      "http-server.authentication.jwt.key-file": `${directory}/etc/jwt.pem`,
      "http-server.authentication.certificate.user-mapping.pattern": "CN=(.*)",
      "http-server.authentication.allow-insecure-over-http": true,
      "internal-communication.shared-secret": "rig-only-not-a-secret",
    },
    "password-authenticator": {
      "password-authenticator.name": "file",
      "file.password-file": `${directory}/etc/password.db`,
    },
    "access-control": { "access-control.name": "file", "security.config-file": `${directory}/etc/rules.json` },
    "catalog/memory": { "connector.name": "memory" },
    "catalog/td-presto": { "connector.name": "memory" },
    "catalog/tpch": { "connector.name": "tpch" },
    "catalog/hive": createHiveCatalog("hive"),
    "catalog/awsdatacatalog": createHiveCatalog("glue"),
    "catalog/iceberg": {
      "connector.name": "iceberg",
      "iceberg.catalog.type": "TESTING_FILE_METASTORE",
      "hive.metastore.catalog.dir": `file://${directory}/iceberg`,
    },
  };
}
