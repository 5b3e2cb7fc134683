import type { BudgetPreview } from "../server/protocol";
import { textField } from "./controls";
import { html } from "./dom";

/** The fields in which a budget is typed. `read` gives what they hold, by the options' names. */
export function budgetFields(
  limits: BudgetPreview["limits"],
  onEnter: () => void,
): { labels: HTMLElement[]; read: () => Record<string, number | string | undefined> } {
  const fields = limits.map(({ option, unit, value }) => {
    const field = textField(`Budget in ${unit}`, "none");
    field.value = value === undefined ? "" : String(value);
    field.addEventListener("keydown", ({ key }) => {
      if (key === "Enter") onEnter();
    });
    return { option, field, label: html("label", "", field, unit) };
  });
  return {
    labels: fields.map(({ label }) => label),
    read: () => Object.fromEntries(fields.map(({ option, field }) => [option, amountIn(field.value)])),
  };
}

/** What is no number goes to the server as it was typed, which then says what to give. */
function amountIn(typed: string): number | string | undefined {
  const text = typed.trim().replace(",", ".");
  if (text === "") return undefined;
  return Number.isFinite(Number(text)) ? Number(text) : typed;
}
