/** Scripts depend on these. */
export const ExitStatus = {
  done: 0,
  /** Findings at or above `--fail-on`, a mismatch or a difference. */
  found: 1,
  /** Bad usage or unreadable input. Nothing has been written. */
  failed: 2,
} as const;

export function printResult(text: string): void {
  process.stdout.write(text.endsWith("\n") ? text : `${text}\n`);
}

export function printJson(value: unknown): void {
  printResult(JSON.stringify(value, undefined, 2));
}

export function printNotes(notes: readonly string[]): void {
  for (const note of notes) process.stderr.write(`note: ${note}\n`);
}
