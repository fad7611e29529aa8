import { type PythonClass, type PythonMethod, parseClasses } from "./python-classes.ts";

/** The Python classes of an adapter and of the adapters that it extends, excluding dbt's base classes. */
export class ClassIndex {
  private readonly classes = new Map<string, PythonClass>();

  /** Of two classes with one name, the one in the earlier of `sources` is used. */
  constructor(sources: readonly string[]) {
    for (const parsed of sources.flatMap(parseClasses).toReversed()) this.classes.set(parsed.name, parsed);
  }

  has(className: string): boolean {
    return this.classes.has(className);
  }

  /** Returns the class and its indexed ancestors, nearest first. */
  listLineage(className: string): PythonClass[] {
    const lineage = new Set<PythonClass>();
    const visitClass = (name: string): void => {
      const pythonClass = this.classes.get(name);
      if (!pythonClass || lineage.has(pythonClass)) return;
      lineage.add(pythonClass);
      pythonClass.bases.forEach(visitClass);
    };
    visitClass(className);
    return [...lineage];
  }

  findAttribute(className: string, name: string): string | undefined {
    return this.listLineage(className).flatMap(({ attributes }) => attributes.get(name) ?? [])[0];
  }

  /** Returns every definition of a method, nearest first. */
  listMethods(className: string, name: string): PythonMethod[] {
    return this.listLineage(className).flatMap(({ methods }) => methods.get(name) ?? []);
  }
}
