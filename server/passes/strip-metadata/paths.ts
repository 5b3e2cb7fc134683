// Finds the paths of the exporting machine in a text. A node's name, such as `/encoder/layer.0/Add`, looks like a path,
// so one counts only if it starts in a usual folder, on a drive or a share, or ends in a usual kind of file.
const SEGMENT = String.raw`[^ /\\"'\x60<>|*?:;,()[\]{}\x00-\x1f]+`;
const FOLDERS = "home|Users|root|usr|opt|tmp|var|mnt|media|srv|private|Volumes|content|kaggle|workspace|scratch";
const ENDINGS = "pyc?|ipynb|pth?|ckpt|safetensors|ya?ml|json|h5|keras|pb|tflite|onnx|bin|cc|cpp";
const START = String.raw`(?<![\w/\\:.~-])`;

const PATH = new RegExp(
  [
    String.raw`${START}(?:[A-Za-z]:|\\{2,}${SEGMENT})[\\/]+(?:${SEGMENT}(?: ${SEGMENT}){0,4}[\\/]+)+(?:${SEGMENT})?`,
    String.raw`${START}(?:~|/(?:${FOLDERS}))(?:/${SEGMENT})+`,
    String.raw`${START}(?:/${SEGMENT})+/[\w.-]+\.(?:${ENDINGS})\b`,
    String.raw`(?<=File ")[^"/\\]*[/\\][^"]*(?=")`,
  ].join("|"),
  "g",
);

const mayHavePath = (text: string): boolean => text.includes("/") || text.includes("\\");

export function firstPathIn(text: string): string | undefined {
  if (!mayHavePath(text)) return undefined;
  PATH.lastIndex = 0;
  return PATH.exec(text)?.[0];
}

/** A file keeps its own name. A folder does not, since that is often a person's. */
export function withoutPaths(text: string): string {
  return mayHavePath(text)
    ? text.replace(PATH, (path) => /[^/\\]+\.\w+$/.exec(path.slice(-256))?.[0] ?? "(a folder)")
    : text;
}
