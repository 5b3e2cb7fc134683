// The default WebGPU bundle reads packed integers rightly only in some forms.
import { type Check, unless } from "./check";

export const quantizedChecks = {
  "one-scale-for-odd-size": {
    demand: "data with one scale must have at most 4 elements, or a fixed number that is no multiple of 4",
    test: (probe) => {
      const [data, scale] = [probe.input(0), probe.input(1)];
      if (!scale.shape.every((dim) => dim === 1) || scale.rank > 1) return undefined;
      return unless(data.isStatic() && (data.size <= 4 || data.size % 4 !== 0), data, data.describe());
    },
  },
} satisfies Record<string, Check>;
