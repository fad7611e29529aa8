import { closeSync, openSync, readSync, realpathSync } from "node:fs";
import { basename } from "node:path";
import type { DbtInstallation } from "./api.ts";

/** The Go linker puts its build ID within this many bytes of the start of an executable. */
const HEADER_BYTES = 32 * 1024;
/** As text in Mach-O and PE files, and as a note of type 4 with the owner `Go` in ELF files. */
const GO_BUILD_ID_MARKERS = ['\xff Go build ID: "', "\x04\0\0\0Go\0\0"];

/** The dbt Cloud CLI is the only dbt that is a Go executable: v1 is a Python script and v2 is compiled from Rust. */
export function isCloudCli([program]: DbtInstallation["command"]): boolean {
  try {
    // `docker run … dbt` starts a Go executable too.
    if (!/^dbt/i.test(basename(realpathSync(program)))) return false;
    const header = readHeader(program);
    return GO_BUILD_ID_MARKERS.some((marker) => header.includes(marker, 0, "latin1"));
  } catch {
    // The error is reported when the program is spawned.
    return false;
  }
}

function readHeader(file: string): Buffer {
  const header = Buffer.alloc(HEADER_BYTES);
  const descriptor = openSync(file, "r");
  try {
    readSync(descriptor, header);
    return header;
  } finally {
    closeSync(descriptor);
  }
}
