import { commands, env, type TextDocument, type Uri, window } from "vscode";
import { PREVIEW_COMMAND, type TuneGoal, type TuningReport } from "../server/protocol";
import { showEditor } from "./documents";
import type { LanguageServer } from "./language-server";
import { fileNameOf } from "./model-tabs";
import { inform, unlessCancelled } from "./notices";
import { type Origin, originOf, PagePanel } from "./page-panel";
import { saveRecipe } from "./recipes";
import type { Samples } from "./samples";
import { adoptTarget, chosenTarget, type TargetPicker } from "./target-picker";

interface Shown {
  readonly origin: Origin;
  readonly report: TuningReport;
  /** The `id` of a candidate. */
  selected: string;
}

const PREFERENCES = [
  { label: "Fastest", description: "within the budget", prefer: "speed" },
  { label: "Smallest", description: "within the budget", prefer: "size" },
] as const;

/** Asks what to tune a model for, and shows the candidates. */
export class TuningPanel extends PagePanel<Shown> {
  /** Two searches at once would spoil each other's times. */
  private isRunning = false;

  constructor(
    extension: Uri,
    private readonly server: LanguageServer,
    private readonly samples: Samples,
    private readonly targets: TargetPicker,
  ) {
    super(extension, "tuning", "Tuning of");
    this.on("refresh", async (shown) => this.tune(await this.reopen(shown), shown.report.goal));
    this.on("tune", async (shown, goal) => this.tune(await this.reopen(shown), goal));
    this.on("pickSamples", async (shown) => {
      const document = await this.reopen(shown);
      if (await samples.pick(document.uri)) await this.tune(document, shown.report.goal);
    });
    this.on("select", (shown, { id }) => {
      shown.selected = id;
      this.postContent(shown);
    });
    this.on("copy", async (_, { text }) => {
      await env.clipboard.writeText(text);
      inform("Copied the report, in Markdown.");
    });
    this.onWhileCurrent("saveRecipe", ({ origin }, action) => saveRecipe(server, origin.document, action));
    this.onWhileCurrent("choose", async ({ origin }, action) => {
      // A preview opens beside the active tab, which from this page would be a third column.
      await showEditor(origin.document, false);
      await commands.executeCommand(PREVIEW_COMMAND, action);
    });
  }

  async show(document: TextDocument): Promise<void> {
    const goal = await this.askForGoal(document);
    if (goal && (await this.samples.offer(document.uri))) await this.tune(document, goal);
  }

  protected postContent({ report, selected }: Shown): void {
    this.notify("tuning", { report, selected });
  }

  private async askForGoal({ uri }: TextDocument): Promise<TuneGoal | undefined> {
    const title = `Tune ${fileNameOf(uri)}`;
    const target = await this.targets.pickOnce(`Where will ${fileNameOf(uri)} run?`, chosenTarget() ?? "cpu");
    if (target === undefined) return undefined;
    await adoptTarget(target);
    const preference = await window.showQuickPick(PREFERENCES, { title, placeHolder: "Which model do you want?" });
    if (!preference) return undefined;
    const minSqnr = await window.showInputBox({
      title,
      prompt: "The accuracy to keep, in dB: 20 is 10% error, and 40 is 1%.",
      placeHolder: "25 dB, and 90% of the top-1 answers",
      validateInput: (typed) => (/^\s*(\d+([.,]\d+)?)?\s*$/.test(typed) ? undefined : "Give a number, or nothing."),
    });
    if (minSqnr === undefined) return undefined;
    const goal = {
      target,
      prefer: preference.prefer,
      minSqnr: minSqnr.trim() ? Number(minSqnr.replace(",", ".")) : undefined,
    };
    const value = await this.server.request("graphwright/sizesToFix", { uri: uri.toString(), target });
    if (value === null) return goal;
    const prompt = "The target refuses open sizes. Give those of your samples: the model will take no others.";
    const fixDim = await window.showInputBox({ title, prompt, value });
    return fixDim === undefined ? undefined : { ...goal, fixDim };
  }

  private async tune(document: TextDocument, goal: TuneGoal): Promise<void> {
    if (this.isRunning) throw new Error("A model is being tuned already. Wait for it, or cancel it.");
    const origin = originOf(document);
    this.isRunning = true;
    const report = await unlessCancelled("Tuning", (token, onProgress) =>
      this.server.request("graphwright/tune", { uri: document.uri.toString(), goal }, token, onProgress),
    ).finally(() => (this.isRunning = false));
    if (report) this.open({ origin, report, selected: report.recommended });
  }
}
