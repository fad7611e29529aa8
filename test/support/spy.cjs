// Loaded into a Node process with --require: records what it starts, connects to and reads, one JSON array a line.
const childProcess = require("node:child_process");
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const net = require("node:net");

const log = fs.openSync(process.env.PLUMBLINE_SPY_LOG, "a");

function watch(owner, name, kind, describe) {
  const original = owner[name];
  owner[name] = function (...args) {
    fs.writeSync(log, `${JSON.stringify([kind, describe(...args)])}\n`);
    return original.apply(this, args);
  };
}

watch(childProcess.ChildProcess.prototype, "spawn", "start", (options) => options.args.join(" "));
for (const name of ["spawnSync", "execSync", "execFileSync"]) watch(childProcess, name, "start", String);
watch(net.Socket.prototype, "connect", "connect", (first) => String([first].flat()[0]?.port));
watch(fs, "readFileSync", "read", String);
syncBuiltinESMExports();
