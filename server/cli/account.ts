import { Changes } from "../draw/changes";
import { listOf } from "../draw/grouping";
import { summarizedPlaces } from "../draw/place-summary";
import type { Editor } from "../ir/editor";
import type { Run } from "../passes/run";
import { groupLines } from "./group-lines";

/**
 * What the run has rewritten and by which rules, as its preview lists it. Partitions, memory plans, parameters and
 * precisions are no rewrites, and other parts of the report tell of them.
 */
export function accountOf({ model, log }: Editor, { results }: Run): string {
  const others = results.flatMap(({ pass: { id, places }, result }) =>
    places === "partitions" || places === "memory" || places === "parameters" || result.accuracy ? id : [],
  );
  const changes = new Changes(model, log);
  const rewritten = [...changes.byItem.values()].filter(
    ({ item }) => !others.includes(log.causeOf(item)?.rule.id ?? ""),
  );
  const { groups, labels } = listOf(summarizedPlaces(changes, undefined, rewritten));
  return groupLines(groups, "place", (index) => labels[index] ?? { text: "" }).join("\n");
}
