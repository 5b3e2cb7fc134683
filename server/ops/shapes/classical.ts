import type { ElementType } from "../../ir/element-type";
import { product } from "../symbolic/arithmetic";
import { type Dim, FROM_DATA, UNKNOWN } from "../symbolic/dim";
import { at, type Call, forEach, known, type ShapeRule, type ShapeRules } from "./call";
import { likeInput, retyped } from "./elementwise";
import { elementTypeIn, tensorOf } from "./types";

/** A vector is one sample. */
function sampleCount(call: Call): Dim {
  const shape = call.maybeShape(0);
  return shape?.length === 1 ? 1 : at(shape ?? [], 0);
}

/** The type and number of the labels that one of two attributes lists. */
function labelsIn(call: Call, strings: string, integers: string): { type: ElementType; count: number } {
  const count = call.attribute(strings, "strings")?.length ?? 0;
  return count > 0 ? { type: "string", count } : { type: "int64", count: call.ints(integers)?.length ?? 0 };
}

const classifier =
  (integerLabels: string, scoreCount: (call: Call, classes: number) => Dim): ShapeRule =>
  (call) => {
    const { type, count } = labelsIn(call, "classlabels_strings", integerLabels);
    call.elementTypes[0] = type;
    call.setShapes([sampleCount(call)], [sampleCount(call), scoreCount(call, count)]);
  };

function linearScores(call: Call, classes: number): Dim {
  const rows = known(call.attribute("intercepts", "floats")).length;
  return rows === 1 && classes === 2 ? 2 : rows;
}

/** Without probabilities, a machine with support vectors gives a score for each pair of classes. */
function svmScores(call: Call, classes: number): Dim {
  const hasProbabilities = (call.attribute("prob_a", "floats")?.length ?? 0) > 0;
  if (hasProbabilities || classes === 2) return classes;
  const hasVectors = call.ints("vectors_per_class")?.some((count) => count > 0) ?? false;
  return hasVectors && classes > 2 ? (classes * (classes - 1)) / 2 : UNKNOWN;
}

const regressor =
  (targets: (call: Call) => number): ShapeRule =>
  (call) =>
    call.setShapes([sampleCount(call), targets(call)]);

const otherLabelType = (call: Call): ElementType | undefined =>
  call.elementType(0) === "undefined" ? undefined : call.elementType(0) === "string" ? "int64" : "string";

function encodedType(call: Call): ElementType | undefined {
  if (call.opset < 2) return otherLabelType(call);
  if (call.hasAttribute("values_strings")) return "string";
  if (call.hasAttribute("values_int64s")) return "int64";
  return call.hasAttribute("values_floats") ? "float" : call.attribute("values_tensor", "tensor")?.elementType;
}

const castMapTypes = new Map<string, ElementType>([
  ["TO_FLOAT", "float"],
  ["TO_INT64", "int64"],
  ["TO_STRING", "string"],
]);

/** The domain `ai.onnx.ml`. */
export const classicalRules: ShapeRules = {
  ...forEach("Binarizer Imputer Normalizer Scaler", likeInput),
  CategoryMapper: retyped(otherLabelType),
  LabelEncoder: retyped(encodedType),
  LinearClassifier: classifier("classlabels_ints", linearScores),
  SVMClassifier: classifier("classlabels_ints", svmScores),
  TreeEnsembleClassifier: classifier("classlabels_int64s", (_, classes) => classes),
  LinearRegressor: regressor((call) => call.int("targets")),
  SVMRegressor: regressor(() => 1),
  TreeEnsembleRegressor: regressor((call) => call.int("n_targets")),
  TreeEnsemble: regressor((call) => call.int("n_targets")),
  ArrayFeatureExtractor(call) {
    const shape = call.rankedAtLeast(0, 1);
    call.setShapes([...(shape.length === 1 ? [1] : shape.slice(0, -1)), product(call.shape(1))]);
  },
  OneHotEncoder: (call) => call.setShapes([...call.shape(0), labelsIn(call, "cats_strings", "cats_int64s").count]),
  FeatureVectorizer(call) {
    call.setShapes([sampleCount(call), known(call.ints("inputdimensions")).reduce((total, size) => total + size, 0)]);
  },
  DictVectorizer(call) {
    const { type } = call.input(0);
    call.elementTypes[0] = type.kind === "map" ? elementTypeIn(type.element) : undefined;
    call.setShapes([1, labelsIn(call, "string_vocabulary", "int64_vocabulary").count]);
  },
  CastMap(call) {
    call.elementTypes[0] = castMapTypes.get(call.string("cast_to"));
    call.setShapes([1, call.string("map_form") === "SPARSE" ? call.int("max_map") : FROM_DATA]);
  },
  ZipMap(call) {
    const key = labelsIn(call, "classlabels_strings", "classlabels_int64s").type;
    call.setType(0, { kind: "seq", element: { kind: "map", key, element: tensorOf("float", undefined) } });
  },
};
