import { createConnection, createServer } from "node:net";
import { pipeline } from "node:stream";
import { listenOnLoopback } from "./ports.ts";

/** The startup parameters that Postgres accepts. redshift_connector also sends Redshift-specific ones. */
const POSTGRES_PARAMETERS = ["user", "database", "application_name"];
/** The length and the protocol version. */
const STARTUP_HEADER_BYTES = 8;

/** Starts a proxy that connects the real dbt-redshift and its driver to the Postgres on `postgresPort`. */
export async function startRedshiftProxy(postgresPort: number): Promise<{ port: number; stop: () => void }> {
  const server = createServer((client) => {
    client.once("data", (startup: Buffer) => {
      const postgres = createConnection(postgresPort, "127.0.0.1");
      postgres.write(filterStartupMessage(startup));
      pipeline(client, postgres, client, () => {});
    });
  });
  return { port: await listenOnLoopback(server), stop: () => void server.close() };
}

function filterStartupMessage(startup: Buffer): Buffer {
  const parameters = [...startup.toString("utf8", STARTUP_HEADER_BYTES).matchAll(/([^\0]+)\0[^\0]*\0/g)]
    .filter(([, name]) => POSTGRES_PARAMETERS.includes(name))
    .map(([pair]) => pair);
  const message = Buffer.concat([startup.subarray(0, STARTUP_HEADER_BYTES), Buffer.from(`${parameters.join("")}\0`)]);
  message.writeInt32BE(message.length);
  return message;
}
