// The runs of passes that the editor offers besides the fixes for findings, and the questions that some of them ask.
import { required } from "../ir/errors";
import { ownEntry } from "../ir/own-entry";
import { listed, printable } from "../ir/wording";
import { type ActionRef, PIPELINE_SOURCE, type Question } from "../protocol";
import { readText } from "../passes/options/option";
import { hasBudget, type Pass, type PassAction, type PassQuestion, titleWithChanges } from "../passes/pass";
import { defaultRecipe, stepsOf } from "../passes/recipes/recipe";
import { passNamed } from "../passes/registry";
import { contextFor, type RunSettings } from "../passes/run";
import type { Snapshot } from "./snapshot";

/** An action that is not yet tied to a version of a document. */
export type OfferedAction = Omit<ActionRef, "uri" | "version">;

export function offeredAction(pass: Pass, { title, options, asks }: PassAction): OfferedAction {
  const action = {
    source: pass.id,
    title: titleWithChanges(pass, title),
    ...(options && { options }),
    ...(hasBudget(pass) && { measures: true }),
  };
  return asks ? { ...action, title: `${action.title}…`, question: questionOf(pass, asks) } : action;
}

function questionOf(pass: Pass, { option, prefix = "", help: own, next, ...rest }: PassQuestion): Question {
  const { help, text } = required(ownEntry(pass.options, option), `the option ${option}`);
  const choices = text ? (text.choices ?? []) : ["true", "false"];
  const question = { ...rest, option, prefix, help: (own ?? help).replaceAll("`", ""), choices };
  return next ? { ...question, next: questionOf(pass, next) } : question;
}

/** The pass's actions on the whole model. `hasOffer` says whether any of its findings is one that it would take up. */
export function actionsOnModel(pass: Pass, { model, settings }: Snapshot, hasOffer: boolean): OfferedAction[] {
  const { title } = pass;
  const isOffered = hasOffer || !(pass.inspect ?? pass.actions ?? pass.actionsAt);
  const prompts = Object.entries(pass.options).filter(([, { prompt }]) => prompt);
  const whole = isOffered
    ? [{ title }, ...prompts.map(([option]) => ({ title: `${title}, with another ${option}`, asks: { option } }))]
    : [];
  const further = (pass.actions?.(model, contextFor(pass, settings)) ?? []).filter(
    (each) => !isOffered || each.title !== title,
  );
  return [...whole, ...further].map((action) => offeredAction(pass, action));
}

/** The default recipe, if any of its passes has an offer. */
export function defaultActions(actions: readonly OfferedAction[]): OfferedAction[] {
  const names = stepsOf(defaultRecipe).map(({ pass }) => pass);
  if (!actions.some(({ source }) => names.includes(source))) return [];
  return [{ source: PIPELINE_SOURCE, title: `Optimize with ${listed(names, names.length)}` }];
}

/** Throws a `UserError` with advice if the answer is no value for the option. */
export function answered({ question, ...action }: ActionRef, answer: string, settings: RunSettings): ActionRef {
  if (!question) return action;
  const { option, prefix } = question;
  const pass = passNamed(action.source);
  const value = readText(required(ownEntry(pass.options, option), `the option ${option}`), prefix + answer);
  const options = { ...action.options, [option]: value };
  const own = pass.titleFor?.(contextFor(pass, settings, options)) ?? `${pass.title}, with the ${option} ${answer}`;
  const title = action.fits ? `${action.title.replace(/…$/, "")}: ${printable(answer.trim())}` : own;
  return {
    ...action,
    options,
    title: titleWithChanges(pass, title),
    ...(question.next && { question: question.next }),
  };
}
