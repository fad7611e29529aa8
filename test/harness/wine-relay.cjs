// Runs under Wine, where a Windows program cannot use a Unix pipe. It starts the program that argv[2] describes with
// Windows pipes, relays its stdin and stdout over a loopback socket, and exits with its status.
const { spawn } = require("node:child_process");
const { writeSync } = require("node:fs");
const { connect } = require("node:net");

const { port, command, args, cwd, env } = JSON.parse(Buffer.from(process.argv[2], "base64url").toString());
const socket = connect({ port, host: "127.0.0.1", allowHalfOpen: true });
// process.env ignores case, so this removes PATH when `env` has Path.
for (const name of Object.keys(env ?? {})) delete process.env[name];
const child = spawn(command, args, { cwd, env: { ...process.env, ...env }, windowsHide: true });
socket.pipe(child.stdin).on("error", () => {});
child.stdout.pipe(socket, { end: false });
child.stderr.on("data", (data) => writeSync(2, data));
child.on("close", (status) => socket.end(() => process.exit(status)));
