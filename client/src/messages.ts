/** Escapes `[text](target)`, which notifications render as a link. `message` may contain text from project files. */
export function escapeLinks(message: string): string {
  return message.replaceAll("](", "]\u200b(");
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
