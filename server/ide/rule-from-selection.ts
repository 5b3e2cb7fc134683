import { starterRule } from "../passes/rules/starter";
import type { Range } from "../protocol";
import { selectedNodes } from "./cursor-actions";
import { type DocumentState, Snapshot } from "./snapshot";

/** The text to add to a rules file that has the text `existing`. */
export function ruleFromSelection(state: DocumentState, range: Range, existing: string): string {
  const snapshot = new Snapshot(state).whole();
  return starterRule(snapshot.model, selectedNodes(snapshot, snapshot.spanOf(range)), existing);
}
