import type { Settings } from "../messages";

function fieldsOf(value: unknown): [string, unknown][] {
  return typeof value === "object" && value !== null ? Object.entries(value) : [];
}

function stringsOf(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((item) => typeof item === "string") : [];
}

export function fieldOf(value: unknown, name: string): unknown {
  return fieldsOf(value).find(([key]) => key === name)?.[1];
}

/** Users type their settings, so whatever has the wrong form is passed over. */
export function settingsFrom(section: unknown): Settings {
  const dims = fieldsOf(fieldOf(section, "dims")).flatMap(([symbol, size]) =>
    typeof size === "number" && Number.isSafeInteger(size) && size >= 0 ? [[symbol, size] as const] : [],
  );
  return {
    keep: stringsOf(fieldOf(section, "keep")),
    skip: stringsOf(fieldOf(section, "skip")),
    dims: Object.fromEntries(dims),
  };
}
