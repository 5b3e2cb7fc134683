// The only module that knows which toolkit the controls come from.
import {
  Button,
  Checkbox,
  Dropdown,
  Option,
  provideVSCodeDesignSystem,
  TextField,
  vsCodeButton,
  vsCodeCheckbox,
  vsCodeDropdown,
  vsCodeOption,
  vsCodeTextField,
} from "@vscode/webview-ui-toolkit";

provideVSCodeDesignSystem().register(
  vsCodeButton(),
  vsCodeCheckbox(),
  vsCodeDropdown(),
  vsCodeOption(),
  vsCodeTextField(),
);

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
  if (description !== undefined) {
    control.title = description;
    // Without the attribute, the toolkit calls it "Icon Button".
    control.setAttribute("aria-label", description);
  }
  control.addEventListener("click", () => {
    if (!control.disabled) onClick();
  });
  return control;
}

export function textField(description: string, placeholder = description): Control & { value: string } {
  const control = new TextField();
  control.placeholder = placeholder;
  // The toolkit sets the label "Text field" when the control is attached, so ours must be set after that.
  queueMicrotask(() => control.setAttribute("aria-label", description));
  return control;
}

export function checkbox(text: string, onChange: (isChecked: boolean) => void, isChecked = false): HTMLElement {
  const control = new Checkbox();
  control.checked = isChecked;
  control.textContent = text;
  control.addEventListener("change", () => onChange(control.checked));
  return control;
}

/** Makes a dropdown that starts on `chosen`, or else on the first choice. */
export function dropdown<Value>(
  description: string,
  choices: readonly { readonly value: Value; readonly title: string }[],
  onChange: (value: Value) => void,
  chosen?: Value,
): HTMLElement {
  const control = new Dropdown();
  control.title = control.ariaLabel = description;
  control.append(...choices.map(({ title }) => new Option(title, title)));
  const start = choices.find(({ value }) => value === chosen);
  if (start) control.value = start.title;
  control.addEventListener("change", () => {
    const choice = choices[control.selectedIndex];
    if (choice) onChange(choice.value);
  });
  return control;
}

/** One row of a list. */
export function option(isSelected: boolean): HTMLElement {
  return new Option(undefined, undefined, isSelected, isSelected);
}
