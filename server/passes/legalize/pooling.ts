import type { Node } from "../../ir/node";
import type { Context } from "../../rewrite/context";

/** What `ceil_mode` does on one axis of a pooling with explicit pads. */
export interface Overhang {
  /** The padding to add at the end, so that rounding down gives as many windows as rounding up. */
  readonly extra: number;
  /** Whether the last window can start beyond the data. Opset 22 and most runtimes drop it; older opsets do not. */
  readonly mayStartOutside: boolean;
}

/** One entry for each spatial axis. What it says of a dynamic axis holds for every size. */
export function overhangsOf(node: Node, context: Context): Overhang[] {
  const kernel = node.ints("kernel_shape") ?? [];
  const pads = node.ints("pads") ?? [];
  const shape = context.shape(node.inputs[0]);
  return kernel.map((size, axis) => {
    const stride = node.ints("strides")?.[axis] ?? 1;
    const reach = (size - 1) * (node.ints("dilations")?.[axis] ?? 1) + 1;
    const [before, after] = [pads[axis] ?? 0, pads[axis + kernel.length] ?? 0];
    const length = shape?.[axis + 2];
    const slack = typeof length === "number" ? length + before + after - reach : undefined;
    const extra = slack === undefined ? stride - 1 : Math.ceil(slack / stride) * stride - slack;
    return { extra, mayStartOutside: after + extra >= reach };
  });
}
