import { commands, type Tab, TabInputText, type Uri, window } from "vscode";

export function allTabs(): Tab[] {
  return window.tabGroups.all.flatMap(({ tabs }) => tabs);
}

export function textTabs(): { readonly tab: Tab; readonly uri: Uri }[] {
  return allTabs().flatMap((tab) => (tab.input instanceof TabInputText ? [{ tab, uri: tab.input.uri }] : []));
}

/** Opens `uri` in the place of `tab`. A tab that the user has left in the meantime does not take the focus back. */
export async function replaceTab(tab: Tab, uri: Uri): Promise<void> {
  await commands.executeCommand("vscode.open", uri, {
    viewColumn: tab.group.viewColumn,
    preview: tab.isPreview,
    background: !tab.isActive,
    preserveFocus: !tab.isActive || !tab.group.isActive,
  });
  // A preview tab has been replaced already.
  if (allTabs().includes(tab)) await window.tabGroups.close(tab, true);
}
