import type { PairJobCommand, Verification } from "../server/protocol";
import { button, type Control, textField } from "./controls";
import { html, withNames } from "./dom";
import type { Host } from "./host";
import { headline, JobView } from "./job-view";

/** Each verdict has a sign as well as a colour, for readers who cannot tell the colours apart. */
const SIGNS: Record<Verification["verdict"], string> = { same: "✓", different: "✕", unchecked: "?" };

const UNCHECKED = "Could not check.";

/** The buttons that start a verification, and the place where its report appears. */
export class VerificationView extends JobView<Verification> {
  protected override readonly failure = UNCHECKED;
  protected readonly render = renderVerification;

  /** A preview's action brings its own budget, so only other pages have a field for one. */
  constructor(host: Host, hasField = false) {
    const verify = (asksForInputs: boolean): void => host.send("verify", { asksForInputs, budget: field?.value });
    const start = button("Verify", "secondary", () => verify(false));
    const field = hasField ? budgetField(start) : undefined;
    const buttons = [...(field ? [field] : []), start, button("Verify on .npz…", "secondary", () => verify(true))];
    super(buttons, () => host.send("cancel", {}));
    host.on("verification", (state) => this.show(state));
  }
}

/** The same for the two files of a comparison. */
export class PairVerificationView extends JobView<Verification> {
  protected override readonly failure = UNCHECKED;
  protected readonly render = renderVerification;

  constructor(host: Host) {
    const send = (verb: PairJobCommand["verb"]): void =>
      host.send("job", { name: "verification", verb, budget: field.value });
    const start = button("Verify", "secondary", () => send("start"));
    const field = budgetField(start);
    super([field, start], () => send("cancel"));
    host.on("verification", (state) => this.show(state));
    send("show");
  }
}

function budgetField(start: Control): Control & { value: string } {
  const field = textField("Budget in dB");
  field.className = "budget-field";
  field.title = "For a model of lower precision: the least signal-to-noise ratio that each output must have";
  field.addEventListener("keydown", ({ key }) => {
    if (key === "Enter") start.click();
  });
  return field;
}

function renderVerification({ verdict, report }: Verification): { tone: string; content: HTMLElement[] } {
  const [first = "", ...lines] = report.split("\n");
  const details = lines.map((line) => html("p", line.startsWith(" ") ? "item" : "", ...withNames(line.trim())));
  return { tone: verdict, content: [headline(SIGNS[verdict], first), html("div", "details", ...details)] };
}
