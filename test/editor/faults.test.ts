import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { example } from "../../scripts/profile.mjs";
import { childrenOf, seesProcesses } from "../support/processes";
import { until } from "./support/editor.mjs";
import { placeExample, test, weightsOf } from "./support/fixtures";

test.runIf(seesProcesses)(
  "a server that is killed, even often, costs no edit and no save",
  async ({ editor, folder }) => {
    const model = placeExample(folder);
    await editor.open(model);
    await editor.replace("l0_w_up", "first", { all: true });
    const edited = await editor.document();
    // The list keeps every notification, while toasts are dropped when they come fast.
    await editor.command("notifications.showList");
    const shows = (text: string) => editor.page.locator(".notifications-center").getByText(text).first().waitFor();

    const host = await editor.run(() => process.pid);
    let lastServer: number | undefined;
    /** The process that follows the last one, once it has checked the document. */
    async function nextServer() {
      const isNext = ({ pid, command }) => pid !== lastServer && /graphwright.*server\.js/.test(command);
      lastServer = (await until("a new server", () => childrenOf(host).find(isNext))).pid;
      await until("its diagnostics", async () => (await editor.diagnostics()).length > 0);
      return lastServer!;
    }

    process.kill(await nextServer(), "SIGKILL");
    await shows("server stopped, and is restarting");
    expect(await editor.document()).toEqual(edited);

    // A server that is frozen cannot finish, so it is certain to die in the middle of the request.
    process.kill(await nextServer(), "SIGSTOP");
    const saving = editor.save();
    await shows("Saving model.onnx");
    process.kill(lastServer!, "SIGKILL");
    expect(await saving).toBe(true);
    expect(weightsOf(model)).toHaveProperty("first");

    process.kill(await nextServer(), "SIGSTOP");
    await editor.startCommand("graphwright.optimize");
    await shows("Looking for optimizations");
    process.kill(lastServer!, "SIGKILL");
    await shows("server stopped before it had finished");

    await editor.replace("l1_w_up", "second", { all: true });
    process.kill(await nextServer(), "SIGKILL");
    process.kill(await nextServer(), "SIGKILL");
    await shows("so it was not restarted");
    expect(await editor.save()).toBe(true);
    expect(Object.keys(weightsOf(model))).toEqual(expect.arrayContaining(["first", "second"]));
    expect(readdirSync(folder)).toEqual(["model.onnx"]);
  },
  170_000,
);

test("a model that VS Code overwrites with its own text after Save As gets its weights back", async ({
  editor,
  folder,
}) => {
  const model = placeExample(folder);
  await editor.open(model);
  const text = await editor.text();
  await editor.startCommand("workbench.action.files.saveAs");
  await editor.page.getByRole("button", { name: "Show Local" }).waitFor();
  const storage = join(editor.workspace, "../user/User/globalStorage");
  const spare = `spares/${statSync(model, { bigint: true }).ino}-`;
  await until("the spare", () => readdirSync(storage, { recursive: true }).some((name) => name.includes(spare)));
  await editor.page.keyboard.press("Escape");

  // The button leads to the system's dialog, which no test can reach. This is what VS Code does after it.
  await editor.run(
    async (vscode, path, text) => {
      await vscode.workspace.fs.writeFile(vscode.Uri.file(path), new Uint8Array());
      const document = await vscode.workspace.openTextDocument(path);
      const edit = new vscode.WorkspaceEdit();
      edit.insert(document.uri, new vscode.Position(0, 0), text);
      await vscode.workspace.applyEdit(edit);
      await document.save();
    },
    model,
    text,
  );
  await expect.poll(() => readFileSync(model).equals(readFileSync(example))).toBe(true);
});

test("the hover gives a refusal once", async ({ editor, folder }) => {
  await editor.open(placeExample(folder));
  await expect.poll(async () => JSON.stringify(await editor.diagnostics())).toContain("override");
  const hover = await editor.hover("temperature =");
  await hover.locator(".markdown-hover").first().waitFor();
  expect((await hover.innerText()).match(/can override/g)).toHaveLength(1);
});
