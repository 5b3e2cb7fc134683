import type { CodeLens, Command } from "vscode-languageserver-types";
import type { Span } from "../formats/text/source-map";
import { groupBy } from "../ir/group-by";
import { operatorName } from "../ir/node";
import { counted, printable } from "../ir/wording";
import { type ActionRef, PREVIEW_COMMAND, SHOW_PLACES_COMMAND } from "../protocol";
import { functionUsage } from "../passes/specialize";
import { codeTables } from "./codes";
import type { LocatedFinding } from "./locate";
import type { Snapshot } from "./snapshot";

/** The titles of the lenses that preview offers, by their codes. */
const PREVIEWS = new Map(
  codeTables.flatMap(({ entries }) =>
    Object.entries(entries).flatMap(([code, { lens }]) => (lens ? [[code, lens]] : [])),
  ),
);

/** Above each function: its calls, its clones or its original, and the previews of what can be done with it. */
export function codeLensesOf(snapshot: Snapshot, findings: readonly LocatedFinding[]): CodeLens[] {
  const { model, sourceMap, state } = snapshot;
  if (snapshot.rules) return [];
  const { uri, version } = state;
  const functions = new Map(model.functions.map((fn) => [operatorName(fn), fn]));
  const offers = groupBy(
    findings.filter(({ code }) => PREVIEWS.has(code)),
    ({ related }) => related[0]?.span.start,
  );

  return [...functionUsage(model)].flatMap(([fn, { calls, clones, cloneOf }]) => {
    const name = sourceMap.functions.get(fn)?.name;
    if (!name) return [];
    const range = snapshot.rangeOf(name);
    const leadingTo = (title: string, spans: readonly (Span | undefined)[]): Command => {
      const places = spans.flatMap((span) => (span ? snapshot.rangeOf(span) : []));
      if (places.length === 0) return { title, command: "" };
      return { title, command: SHOW_PLACES_COMMAND, arguments: [uri, range.start, places] };
    };

    const callSpans = calls.map((call) => sourceMap.nodes.get(call)?.operator);
    const commands = [leadingTo(calls.length === 0 ? "No calls" : counted(calls.length, "call"), callSpans)];
    const cloneSpans = clones.map((clone) => sourceMap.functions.get(clone)?.name);
    if (clones.length > 0) commands.push(leadingTo(counted(clones.length, "clone"), cloneSpans));
    if (cloneOf !== undefined) {
      const original = functions.get(cloneOf);
      // In a lens, `$(name)` would be an icon.
      const title = `Clone of ${printable(cloneOf).replaceAll("$(", "$ (")}`;
      commands.push(leadingTo(title, [original && sourceMap.functions.get(original)?.name]));
    }
    for (const { code, source, key, action } of offers.get(name.start) ?? []) {
      const ref: ActionRef = { uri, version, source, key, title: action?.title ?? source };
      commands.push({ title: PREVIEWS.get(code) ?? source, command: PREVIEW_COMMAND, arguments: [ref] });
    }
    return commands.map((command) => ({ range, command }));
  });
}
