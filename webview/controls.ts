// The only module that knows which toolkit the controls come from.
import { Button, provideVSCodeDesignSystem, vsCodeButton } from "@vscode/webview-ui-toolkit";

provideVSCodeDesignSystem().register(vsCodeButton());

export type Control = HTMLElement & { disabled: boolean };

export function button(
  text: string,
  appearance: "primary" | "secondary" | "icon",
  onClick: () => void,
  description?: string,
): Control {
  const control = new Button();
  control.textContent = text;
  control.appearance = appearance;
  if (description !== undefined) control.title = control.ariaLabel = description;
  control.addEventListener("click", () => {
    if (!control.disabled) onClick();
  });
  return control;
}
