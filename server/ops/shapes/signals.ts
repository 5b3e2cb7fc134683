import { add, multiply, subtract } from "../symbolic/arithmetic";
import { type Dim, within } from "../symbolic/dim";
import { floorDivide } from "../symbolic/division";
import { at, type Call, filled, forEach, shaped, type ShapeRule, type ShapeRules } from "./call";
import type { Shape } from "./types";

const halfSpectrum = (length: Dim): Dim => add(floorDivide(length, 2), 1);

function dft(call: Call): Shape {
  const shape = call.rankedAtLeast(0, 2);
  const [isInverse, isOneSided] = [call.flag("inverse"), call.flag("onesided")];
  // The inverse of half a spectrum is a real signal.
  const parts = isInverse && isOneSided ? 1 : 2;
  const written = call.opset < 20 ? call.int("axis") : call.has(2) ? call.scalar(2) : -2;
  if (typeof written !== "number") {
    const keepsSizes = !isOneSided && !call.has(1);
    return [...(keepsSizes ? shape.slice(0, -1) : filled(shape.length - 1, call.doubt(2))), parts];
  }
  const axis = call.axis(written, shape.length, call.opset < 20 ? "axis" : 2);
  const natural = parts === 1 ? multiply(subtract(at(shape, axis), 1), 2) : at(shape, axis);
  const length = call.has(1) ? call.scalar(1) : natural;
  return shape.with(axis, isOneSided && !isInverse ? halfSpectrum(length) : length).with(-1, parts);
}

function stft(call: Call): Shape {
  const signal = call.rankedAtLeast(0, 2);
  const frame = call.has(3) ? call.scalar(3) : call.has(2) ? at(call.ranked(2, 1), 0) : at(signal, 1);
  const frames = add(floorDivide(within(subtract(at(signal, 1), frame), 0, Infinity), call.scalar(1)), 1);
  return [at(signal, 0), frames, call.flag("onesided") ? halfSpectrum(frame) : frame, 2];
}

const window: ShapeRule = (call) => {
  call.elementTypes[0] = call.typeAttribute("output_datatype");
  call.setShapes([call.scalar(0)]);
};

export const signalRules: ShapeRules = {
  ...forEach("BlackmanWindow HammingWindow HannWindow", window),
  DFT: shaped(dft),
  STFT: shaped(stft),
  MelWeightMatrix(call) {
    call.elementTypes[0] = call.typeAttribute("output_datatype");
    call.setShapes([halfSpectrum(call.scalar(1)), call.scalar(0)]);
  },
};
