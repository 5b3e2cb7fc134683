import { schemaAt } from "../../ops/schemas";
import { defineRule } from "../rule";
import { fuseNormalization, rmsNormalization } from "./normalizations";

/** ONNX Runtime's name for an RMS normalization. It stands in the standard domain, so ONNX's checker refuses it. */
export const SIMPLIFIED_NORMALIZATION = "SimplifiedLayerNormalization";

/** Use it only for a target that lists the operator among its `fusedOperators`. */
export const fuseSimplifiedNormalization = defineRule({
  id: "fuse-simplified-layer-normalization",
  title: `Fuse each decomposed RMS normalization into ${SIMPLIFIED_NORMALIZATION}`,
  summary: "Several nodes spell out an RMS normalization, and the opset has no operator for it.",
  changes: "rounding",
  roots: ["Mul", "Div"],
  match(node, context) {
    if (schemaAt("RMSNormalization", "", context.opset)) return undefined;
    const match = fuseNormalization(SIMPLIFIED_NORMALIZATION, rmsNormalization, node, context);
    return match?.kind === "offer" ? match : undefined;
  },
});
