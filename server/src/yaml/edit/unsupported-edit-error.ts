/** An edit that cannot be applied. Caught within this directory and returned as a failed `YamlEdit`. */
export class UnsupportedEditError extends Error {}
