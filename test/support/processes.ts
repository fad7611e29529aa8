import { execFileSync } from "node:child_process";

/** Excludes zombies, since a container may have no init process to reap them. */
function listLiveProcesses() {
  const lines = execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,stat=,args="], { encoding: "utf8" }).split("\n");
  return lines.flatMap((line) => {
    const [, pid, parent, state = "Z", command = ""] = /^\s*(\d+)\s+(\d+)\s+(\S+)\s+(.*)/.exec(line) ?? [];
    return state.startsWith("Z") ? [] : { pid: Number(pid), parent: Number(parent), command };
  });
}

export function isAlive(pid: number): boolean {
  return listLiveProcesses().some((entry) => entry.pid === pid);
}

/** Returns the ids of the descendants of `ancestor` whose command line contains `commandFragment`. */
export function findDescendants(ancestor: number, commandFragment: string): number[] {
  const processes = listLiveProcesses();
  const listDescendants = (pid: number): typeof processes =>
    processes.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...listDescendants(child.pid)]);
  return listDescendants(ancestor).flatMap(({ pid, command }) => (command.includes(commandFragment) ? pid : []));
}
