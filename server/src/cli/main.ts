export async function main(argv: readonly string[]): Promise<void> {
  // Users cannot fix a dependency's deprecation warnings.
  process.noDeprecation = true;
  // To minimize the server's startup time, this path does not load the other commands.
  if (argv[0] === "lsp" && argv.includes("--stdio")) {
    (await import("../lsp/server.ts")).serveOnStdio();
  } else {
    const { runProgram } = await import("./program.ts");
    await runProgram(argv);
  }
}
