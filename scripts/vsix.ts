import { createVSIX } from "@vscode/vsce";

/** Packages the current contents of `dist/` without rebuilding. */
export async function packageExtension(packagePath: string): Promise<void> {
  await createVSIX({ packagePath, dependencies: false, allowMissingRepository: true, rewriteRelativeLinks: false });
}
