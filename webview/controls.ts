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
  if (description !== undefined) control.title = control.ariaLabel = description;
  control.addEventListener("click", () => {
    if (!control.disabled) onClick();
  });
  return control;
}

export function textField(placeholder: string): HTMLElement & { value: string } {
  const control = new TextField();
  control.placeholder = control.ariaLabel = placeholder;
  return control;
}

export function checkbox(text: string, onChange: (isChecked: boolean) => void): HTMLElement {
  const control = new Checkbox();
  control.textContent = text;
  control.addEventListener("change", () => onChange(control.checked));
  return control;
}

/** It starts on the first choice. */
export function dropdown<Value>(
  description: string,
  choices: readonly { readonly value: Value; readonly title: string }[],
  onChange: (value: Value) => void,
): HTMLElement {
  const control = new Dropdown();
  control.title = control.ariaLabel = description;
  control.append(...choices.map(({ title }) => new Option(title, title)));
  control.addEventListener("change", () => {
    const choice = choices[control.selectedIndex];
    if (choice) onChange(choice.value);
  });
  return control;
}

export interface ListBox {
  readonly element: HTMLElement;
  show(entries: readonly string[]): void;
  select(index: number): void;
}

const MOST_ROWS = 4;

/** The toolkit has no list that stays open, so this is the browser's. */
export function listBox(description: string, onChange: (index: number) => void): ListBox {
  const element = document.createElement("select");
  element.ariaLabel = description;
  element.addEventListener("change", () => onChange(element.selectedIndex));
  return {
    element,
    show(entries) {
      const options = document.createDocumentFragment();
      for (const entry of entries) options.append(new window.Option(entry));
      // With one row it would be a dropdown.
      element.size = Math.max(2, Math.min(MOST_ROWS, entries.length));
      element.replaceChildren(options);
    },
    select(index) {
      element.selectedIndex = index;
    },
  };
}
