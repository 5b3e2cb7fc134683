import { formatShape, sameShape, type Shape } from "../../analysis/shapes";
import { formatList } from "../expectation";
import type { Operand } from "../operand";
import type { Probe } from "../probe";
import { type Check, unless } from "./check";

const axisOf = (probe: Probe): number => probe.number("axis") ?? 0;

function axisAmongLast(count: number, demand: string): Check {
  return {
    demand,
    test: (probe) => {
      const axis = axisOf(probe);
      const fromEnd = axis < 0 ? -axis : probe.input(0).rank - axis;
      return fromEnd <= count ? undefined : { at: "axis", actual: `It is ${axis}, and ${probe.input(0).describe()}` };
    },
  };
}

/** For `Pad`. The axes that `allows` gets count from the front. */
function eachPad(demand: string, allows: (pad: number, axis: number, x: Operand) => boolean): Check {
  return {
    demand,
    test: (probe) => {
      const x = probe.input(0);
      const pads = probe.inputs[1]?.numbers() ?? probe.numbers("pads") ?? [];
      const axes = probe.inputs[3]?.numbers() ?? x.shape.map((_, axis) => axis);
      const holds = pads.every((pad, index) => allows(pad, ((axes[index % axes.length] ?? 0) + x.rank) % x.rank, x));
      return unless(holds, probe.inputs[1] ?? "pads", `The pads are ${formatList(pads)} for ${formatShape(x.shape)}`);
    },
  };
}

/** Looks at the inputs and outputs that are not constant. One whose rank is unknown passes. */
function computedShapes(demand: string, allows: (shape: Shape) => boolean): Check {
  return {
    demand,
    test: ({ inputs, outputs, context: { frame } }) => {
      const breaks = (operand: Operand | undefined): boolean => {
        const shape = operand && frame.shapes.shapeOf(operand.value);
        return shape !== undefined && !allows(shape) && (operand?.kind === "output" || !operand?.isConstant);
      };
      const culprit = inputs.find(breaks) ?? outputs.find(breaks);
      return culprit && { at: culprit, actual: culprit.describe() };
    },
  };
}

export const shapeChecks = {
  "no-computed-scalar": computedShapes("only constants may be scalars", (shape) => shape.length > 0),
  "no-computed-empty": computedShapes("only constants may be empty", (shape) => !shape.includes(0)),
  "no-wide-int64-at-boundary": {
    demand: "an int64 input or output of the graph must have rank at most 4",
    test: ({ inputs, outputs }) => {
      const isWide = (operand: Operand | undefined): boolean =>
        operand !== undefined && operand.isBoundary && operand.type === "int64" && operand.rank > 4;
      const culprit = inputs.find(isWide) ?? outputs.find(isWide);
      return culprit && { at: culprit, actual: culprit.describe() };
    },
  },
  "windows-fit": {
    demand: "the last window must end within the padded input",
    test: (probe) => {
      const [x, pads] = [probe.input(0), probe.numbers("pads")];
      const holds = (probe.numbers("kernel_shape") ?? []).every((kernel, axis, { length }) => {
        const padded = (x.dim(axis + 2) ?? kernel) + (pads?.[axis] ?? 0) + (pads?.[axis + length] ?? 0);
        return (padded - kernel) % (probe.numbers("strides")?.[axis] ?? 1) === 0;
      });
      return unless(holds, "ceil_mode", `${x.describe()}, which the strides do not divide evenly`);
    },
  },
  "axis-is-last": axisAmongLast(1, "the attribute `axis` must name the last axis"),
  "axis-among-last-2": axisAmongLast(2, "the attribute `axis` must name one of the last two axes"),
  "axis-input-is-last": {
    demand: "input 1 must name the last axis",
    test: (probe) => {
      const [x, [axis = -1] = []] = [probe.input(0), probe.input(1).numbers()];
      return unless(axis === -1 || axis === x.rank - 1, probe.input(1), `It is ${axis}, and ${x.describe()}`);
    },
  },
  "axis-is-static": {
    demand: "input 0 must have a static length along `axis`",
    test: (probe) => {
      const x = probe.input(0);
      return unless(x.isStatic(axisOf(probe)), x, `${x.describe()}, and the axis is ${axisOf(probe)}`);
    },
  },
  "axis-is-longer-than-1": {
    demand: "input 0 must be longer than 1 along `axis`",
    test: (probe) => {
      const x = probe.input(0);
      return unless(x.dim(axisOf(probe)) !== 1, x, `${x.describe()}, and the axis is ${axisOf(probe)}`);
    },
  },
  "slope-unlike-channels": {
    demand: "a slope of rank 1 must not be as long as axis 1, unless that is the last",
    test: (probe) => {
      const [x, slope] = [probe.input(0), probe.input(1)];
      const isMistaken = slope.rank === 1 && x.rank > 2 && slope.dim(0) !== 1 && slope.dim(0) === x.dim(1);
      return unless(!isMistaken, slope, `${slope.describe()}, and ${x.describe()}`);
    },
  },
  "splits-evenly": {
    demand: "the number of outputs must divide the length of the axis",
    test: (probe) => {
      const x = probe.input(0);
      const count = probe.outputs.length;
      const length = x.dim(axisOf(probe)) ?? 0;
      return unless(length % count === 0, x, `It splits a length of ${length} into ${count} parts`);
    },
  },
  "even-size": {
    demand: "input 0 must have an even number of elements",
    test: (probe) => {
      const x = probe.input(0);
      return unless(!x.isStatic() || x.size % 2 === 0, x, x.describe());
    },
  },
  "bias-has-every-column": {
    demand: "input 2 (C) must have an entry for each column of the result",
    test: (probe) => {
      const bias = probe.inputs[2];
      if (!bias || bias.rank === 0) return undefined;
      const [entries, columns] = [bias.dim(-1), probe.output(0).dim(-1)];
      const holds = entries === undefined || columns === undefined || entries === columns;
      return unless(holds, bias, `${bias.describe()}, and ${probe.output(0).describe()}`);
    },
  },
  "batches-match": {
    demand: "both inputs must have the same leading dimensions",
    test: (probe) => {
      const [a, b] = [probe.input(0), probe.input(1)];
      const holds = a.rank !== b.rank || sameShape(a.shape.slice(0, -2), b.shape.slice(0, -2));
      return unless(holds, b, `${a.describe()}, but ${b.describe()}`);
    },
  },
  "slope-per-channel": {
    demand: "input 1 (slope) must have one element, or the shape [C,1,1]",
    test: (probe) => {
      const slope = probe.input(1);
      const holds = slope.size === 1 || sameShape(slope.shape, [probe.input(0).dim(-3) ?? NaN, 1, 1]);
      return unless(holds, slope, slope.describe());
    },
  },
  "indices-within-data": {
    demand: "the indices must not be longer than the data along any axis",
    test: (probe) => {
      const [data, indices] = [probe.input(0), probe.input(1)];
      const exceeds = indices.shape.some((_, axis) => (indices.dim(axis) ?? 0) > (data.dim(axis) ?? Infinity));
      return unless(!exceeds, indices, `${indices.describe()}, and ${data.describe()}`);
    },
  },
  "slices-every-axis": {
    demand: "unless it is int32 and everything is fixed, input 1 (starts) must have an entry for each axis",
    test: (probe) => {
      const [data, starts] = [probe.input(0), probe.inputs[1]];
      if (!starts || starts.size === data.rank) return undefined;
      const isFixed = data.isStatic() && probe.inputs.slice(1).every((input) => input?.isConstant ?? true);
      return unless(isFixed && starts.type === "int32", starts, `${starts.describe()}, and ${data.describe()}`);
    },
  },
  "indexed-axes-static": {
    demand: "input 0 must have a static length along each axis that the indices address",
    test: (probe) => {
      const [data, depth = 0] = [probe.input(0), probe.input(1).dim(-1)];
      return unless(
        data.shape.slice(0, depth).every((_, axis) => data.isStatic(axis)),
        data,
        data.describe(),
      );
    },
  },
  "reflection-fits": eachPad(
    "each pad must be from 0 to the length of its axis minus 1",
    (pad, axis, x) => pad >= 0 && pad < (x.dim(axis) ?? Infinity),
  ),
  "last-axis-unpadded": eachPad(
    "the pads must be 0 on the last axis",
    (pad, axis, x) => pad === 0 || axis < x.rank - 1,
  ),
  "pads-last-2-axes": eachPad(
    "the pads must be 0 on all but the last two axes",
    (pad, axis, x) => pad === 0 || axis >= x.rank - 2,
  ),
  "output-shape-within-reach": {
    demand: "the attribute `output_shape` must not call for negative padding at the start of an axis",
    test: (probe) => {
      const wanted = probe.numbers("output_shape");
      if (!wanted) return undefined;
      const [x, w] = [probe.input(0), probe.input(1)];
      const holds = wanted.slice(2 - x.rank).every((length, axis) => {
        const [input, kernel] = [x.dim(axis + 2), w.dim(axis + 2)];
        if (input === undefined || kernel === undefined) return true;
        const entry = (name: string, usual: number): number => probe.numbers(name)?.[axis] ?? usual;
        const extent = (kernel - 1) * entry("dilations", 1) + 1;
        const padding = entry("strides", 1) * (input - 1) + entry("output_padding", 0) + extent - length;
        // The larger half of the padding goes to the start of the axis.
        return Math.ceil(padding / 2) >= 0;
      });
      return unless(holds, "output_shape", `It is ${formatList(wanted)}, and ${x.describe()}`);
    },
  },
} satisfies Record<string, Check>;
