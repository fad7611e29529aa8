/** Compares dotted version numbers, such as `1.10.8`, component by component. */
export function isVersionAtLeast(version: string, minimum: string): boolean {
  return version.localeCompare(minimum, "en", { numeric: true }) >= 0;
}
