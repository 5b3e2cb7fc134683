import type { Command } from "commander";
import { ownEntry } from "../ir/own-entry";

/** What the example does, and the words that follow `graphwright`. */
type Example = readonly [purpose: string, words: string];

/** The end of each command's `--help`. A test demands some for every command, and checks their flags. */
export const examples: Readonly<Record<string, readonly Example[]>> = {
  graphwright: [
    ["Make a model faster and smaller for a device", "tune model.onnx -o fast.onnx --target cpu --inputs samples"],
    ["Find what is wrong, and what could be better", "check model.onnx"],
    ["Simplify, and prove that the outputs stay the same", "optimize model.onnx -o small.onnx --verify"],
    ["See which accelerators can run a model", "targets model.onnx"],
    ["See the options and examples of one command", "check --help"],
  ],
  print: [
    ["Read one module, with its shapes", "print model.onnx --module encoder/layer.0 --shapes"],
    ["See what surrounds a node that a runtime's log names", "print model.onnx --around /encoder/Softmax"],
    ["Print for Git, as the command in diff.onnx.textconv", "print --no-ids model.onnx"],
  ],
  convert: [
    ["Write a model as text, to edit it", "convert model.onnx model.onnxtxt"],
    ["Write the text as a binary model again", "convert model.onnxtxt edited.onnx"],
  ],
  check: [
    ["Find what is wrong, and what could be better", "check model.onnx"],
    ["Find what keeps nodes off Core ML", "check model.onnx --target coreml"],
    [
      "Fail in CI if Core ML needs more than 2 partitions",
      "check model.onnx --target coreml --max-partitions 2 --quiet",
    ],
    ["Fail on any warning, but for those at some nodes", 'check model.onnx --fail-on warning --ignore "/tokenizer/*"'],
    ["Write a report for code scanning", "check a.onnx b.onnx --format sarif"],
  ],
  inspect: [
    ["See what a model takes, gives and costs", "inspect model.onnx"],
    ["Count at the sizes that you run it with", "inspect model.onnx --dim batch=8,sequence=128"],
  ],
  optimize: [
    ["Simplify, and prove that the outputs stay the same", "optimize model.onnx -o small.onnx --verify"],
    ["Give symbolic dimensions fixed sizes first", "optimize model.onnx -o fixed.onnx --fix-dim batch=1"],
    ["Let a static export take any batch", 'optimize model.onnx -o batched.onnx --free-dim "input[0]=batch"'],
    ["Rewrite what Core ML refuses", "optimize model.onnx -o ios.onnx --target coreml --passes simplify,legalize"],
    [
      "Halve the size, and keep 40 dB",
      "optimize model.onnx -o half.onnx --passes float16 --inputs samples --min-sqnr 40",
    ],
  ],
  tune: [
    ["Make a model fast on a server", "tune model.onnx -o fast.onnx --target cpu --inputs samples"],
    [
      "Make it small for a browser, and keep 30 dB",
      "tune model.onnx -o web.onnx --target webgpu --inputs samples --prefer size --min-sqnr 30",
    ],
    ["Ready it for a phone's NPU", "tune model.onnx -o npu.onnx --target qnn --inputs samples --fix-dim batch=1"],
  ],
  extract: [
    ["Cut off all that follows a value", "extract model.onnx -o encoder.onnx --to hidden"],
    ["Take the nodes between two values", "extract model.onnx -o head.onnx --from hidden --to logits"],
    ["Start a rule with those nodes as its pattern", "extract model.onnx -o my.onnxrules --from hidden --to logits"],
  ],
  compose: [
    ["Feed one model's output into another", "compose encoder.onnx head.onnx -o whole.onnx --connect hidden=features"],
    ["Make a text encoder give one embedding for each sentence", "compose bert.onnx -o embedder.onnx --head mean-pool"],
    ["Give the 3 likeliest classes", "compose resnet.onnx -o top.onnx --head softmax,top-k --top-k 3"],
  ],
  targets: [
    ["Compare all accelerators", "targets model.onnx"],
    ["Rank what blocks one of them", "targets model.onnx --target qnn"],
  ],
  "export-parts": [["Split a model where it leaves Core ML", "export-parts model.onnx -o parts --target coreml"]],
  run: [
    ["See the outputs, and where a NaN begins or a node fails", "run model.onnx --inputs sample.npz"],
    ["See the shape and the range of every value", "run model.onnx --inputs sample.npz --values all"],
    ["Save two inner values for NumPy", "run model.onnx --inputs sample.npz --values scores,hidden -o values.npz"],
    ["Save a weight", "run model.onnx --values fc.weight -o weight.npy"],
  ],
  verify: [
    ["Compare on generated inputs", "verify model.onnx small.onnx"],
    ["Compare on your own inputs, bit for bit", "verify model.onnx small.onnx --inputs sample.npz --exact"],
    ["Judge a float16 or int8 model by its accuracy", "verify model.onnx int8.onnx --inputs samples --min-sqnr 25"],
    ["Find where a converted model goes wrong", "verify model.onnx half.onnx --inputs samples --values"],
  ],
  profile: [
    ["See where the time goes", "profile model.onnx --inputs sample.npz"],
    ["Measure how much faster the second model is", "profile model.onnx small.onnx --threads 1"],
    ["Write a timeline for Perfetto", "profile model.onnx --trace trace.json"],
  ],
  diff: [
    ["See what an optimizer or a new export has changed", "diff model.onnx small.onnx"],
    ["List every change in one layer", "diff model.onnx small.onnx --filter layer.3 --all"],
    ["List only the weights that differ", "diff model.onnx tuned.onnx --filter weights"],
  ],
  draw: [
    ["Draw the modules", "draw model.onnx -o model.svg"],
    ["Show what Core ML takes", "draw model.onnx -o model.svg --overlay partitions --target coreml"],
  ],
  explain: [
    ["Learn what a finding of check means", "explain target-refuses"],
    ["List every code", "explain"],
  ],
  lsp: [["Give this command to your editor's LSP client", "lsp --stdio"]],
};

export function addExamples(command: Command): void {
  const lines = ownEntry(examples, command.name())?.map(([purpose, words]) => `  # ${purpose}\n  graphwright ${words}`);
  if (lines) command.addHelpText("after", `\nExamples:\n${lines.join("\n\n")}`);
}
