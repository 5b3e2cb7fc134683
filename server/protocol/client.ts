// What a client tells the server, and the names that the two must agree on.

/** A binary model opens as `graphwright:/path/model.onnx.view`. An ending of `.onnx` would break `vscode.diff`. */
export const VIEW_SCHEME = "graphwright";
export const VIEW_SUFFIX = ".view";

/**
 * @command lsp
 * The server gives any editor diagnostics, hovers, code actions and navigation for models in ONNX's text syntax, JSON
 * and textproto. Previews and the graph need VS Code. To edit a binary model, `convert` it to text and back. The server
 * reads [the settings](docs/reference/settings.md) of the section `graphwright`, and has [requests of its
 * own](docs/reference/language-server.md).
 *
 * For Neovim 0.12, put this in `init.lua`:
 *
 * ```lua
 * vim.filetype.add({ extension = { onnxtxt = "onnx", onnxtext = "onnx" } })
 * vim.lsp.config("graphwright", {
 *   cmd = { "graphwright", "lsp", "--stdio" },
 *   filetypes = { "onnx" },
 *   settings = { graphwright = { target = "coreml" } },
 * })
 * vim.lsp.enable("graphwright")
 * ```
 *
 * For Helix 25.07, put this in `languages.toml`:
 *
 * ```toml
 * [language-server.graphwright]
 * command = "graphwright"
 * args = ["lsp", "--stdio"]
 * config = { graphwright = { target = "coreml" } }
 *
 * [[language]]
 * name = "onnx"
 * scope = "source.onnx"
 * file-types = ["onnxtxt", "onnxtext"]
 * comment-token = "#"
 * language-servers = ["graphwright"]
 * ```
 */
export interface InitializationOptions {
  /** The folder for bases and stored tensors. Without it, the server uses a temporary one. */
  readonly storage?: string;
  /** Whether the user trusts the workspace, without which `followLinks` and the native runtime are off. */
  readonly trusted?: boolean;
  /** Whether the client has the client commands that are named below. */
  readonly preview?: boolean;
  /** Whether the client's hover shows diagnostics by itself, so that ours need not repeat them. */
  readonly diagnosticsInHover?: boolean;
}

/** A client command, offered as a code action. Its one argument is an `ActionRef`, whose question it asks first. */
export const PREVIEW_COMMAND = "graphwright.preview";
/** Its one argument is a `TextSelection`. The client asks for a path, and then requests `graphwright/extract`. */
export const EXTRACT_COMMAND = "graphwright.extract";
/** Its one argument is a `TextSelection`. The client asks for a rules file, and then requests `graphwright/makeRule`. */
export const MAKE_RULE_COMMAND = "graphwright.makeRule";

/** Its one argument is an array of notes, which the server shows. It follows a code action whose pass has any. */
export const NOTES_COMMAND = "graphwright.showNotes";

/**
 * Its one argument is an `ActionRef`. It stands in for the edit of a source action, or of any action that makes new
 * tensors: the server writes those, and sends the edit by `workspace/applyEdit`. Only a client that announces
 * `workspace.applyEdit` and can resolve a code action's `command` gets it. Any other client gets the edit itself.
 */
export const APPLY_COMMAND = "graphwright.applyAction";

/** A client command for a code lens. Its arguments are the document's URI, a `Position`, and the `Range`s to list. */
export const SHOW_PLACES_COMMAND = "graphwright.showPlaces";

/** Notifications turn `[text](target)` into a link, which may run a command. A model's names must stay text. */
export function withoutLinks(message: string): string {
  return message.replaceAll("](", "]\u200b(");
}
