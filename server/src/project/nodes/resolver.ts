import type { Uncertainty } from "../api.ts";
import type { ProjectEnvironment } from "../environment.ts";
import type { Package } from "../packages/package.ts";
import { filterByPrecedence } from "../packages/precedence.ts";
import { getTargetUncertainty } from "../uncertainty.ts";
import type { BaseNode, ResolvedCall } from "./base-node.ts";
import type { NodeIndex } from "./node-index.ts";
import type { ReferenceCall } from "./reference-call.ts";

interface ResolverEnvironment extends Pick<ProjectEnvironment, "setup" | "packages" | "root" | "findPackage"> {
  readonly nodes: NodeIndex;
}

/** Finds another workspace project by `name`, for cross-project refs. */
export type SiblingFinder = (name: string) => { readonly resolver: Resolver; readonly root: Package } | undefined;

/** Resolves calls in dbt's package order. Evaluates only the nodes with the referenced name. */
export class Resolver {
  private readonly environment: ResolverEnvironment;
  private readonly findSibling: SiblingFinder;

  constructor(environment: ResolverEnvironment, findSibling: SiblingFinder) {
    this.findSibling = findSibling;
    this.environment = environment;
  }

  resolve(call: ReferenceCall, from: Package): ResolvedCall {
    const packageName = call.kind === "source" ? undefined : call.args.at(-2);
    if (packageName !== undefined && !this.environment.findPackage(packageName))
      return this.resolveCrossProject(call, packageName);

    const { root } = this.environment;
    const candidates = this.findCandidates(call);
    const enabled = filterByPrecedence(
      candidates.filter((node) => node.isEnabledByConfig),
      packageName,
      from,
      root,
    );
    const [target] = enabled;
    if (target) {
      const isAmbiguous = enabled.some((node) => node.pkg !== target.pkg);
      return { call, target, ambiguousPackages: isAmbiguous ? enabled.map((node) => node.packageName) : undefined };
    }
    const [disabled] = filterByPrecedence(candidates, packageName, from, root);
    return { call, target: disabled, uncertainty: this.getUncertainty(call, disabled) };
  }

  private findCandidates({ kind, args, version }: ReferenceCall): readonly BaseNode[] {
    const { nodes } = this.environment;
    const name = args.at(-1) ?? "";
    switch (kind) {
      case "ref":
        return nodes
          .getRefTargets(name)
          .filter(({ versionEntry }) =>
            version === undefined ? (versionEntry?.isLatest ?? true) : versionEntry?.label === String(version),
          );
      case "source":
        return nodes.findSourceTables(args[0] ?? "", name);
      case "function":
        return nodes.findByStem("function", name);
      default:
        return nodes.findSemanticNodes(kind, name);
    }
  }

  private resolveCrossProject(call: ReferenceCall, projectName: string): ResolvedCall {
    const other = this.findSibling(projectName);
    if (other && other.resolver !== this) return other.resolver.resolve(call, other.root);
    return {
      call,
      target: undefined,
      uncertainty: {
        code: "missing-dependency",
        message: `The project or package ${projectName} is not in the workspace.`,
      },
    };
  }

  getUncertainty({ kind, args }: ReferenceCall, disabled?: BaseNode): Uncertainty | undefined {
    const { setup, packages, nodes } = this.environment;
    if (disabled) return getTargetUncertainty(setup, "The node may be enabled for the actual target. ");
    if (packages.notInstalledDiagnostic)
      return {
        code: "missing-dependency",
        message: "The node may be in a package that is not installed. Run `dbt deps`.",
      };
    return kind === "source" ? nodes.getMissingSourceUncertainty(args[0] ?? "") : undefined;
  }
}
