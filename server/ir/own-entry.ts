/** The entry for a name from a model, for which `constructor` or `toString` is as fine a name as any. */
export function ownEntry<T>(table: Readonly<Record<string, T>> | undefined, name: string): T | undefined {
  return table && Object.hasOwn(table, name) ? table[name] : undefined;
}
