import { canonicalDomain, type Operator } from "../../ir/node";
import { attentionRules, flexAttention } from "./attention";
import type { ShapeRule, ShapeRules } from "./call";
import { classicalRules } from "./classical";
import { controlFlowRules } from "./control-flow";
import { elementwiseRules } from "./elementwise";
import { encodingRules } from "./encodings";
import { generatorRules } from "./generators";
import { imageRules } from "./images";
import { indexingRules } from "./indexing";
import { matrixRules } from "./matrix";
import { microsoftRules, unofficialRules } from "./microsoft";
import { reductionRules } from "./reductions";
import { reshapingRules } from "./reshaping";
import { sequenceRules } from "./sequences";
import { signalRules } from "./signals";
import { slicingRules } from "./slicing";
import { trainingRules } from "./training";
import { windowRules } from "./windows";

type RulesByDomain = ReadonlyMap<string, ReadonlyMap<string, ShapeRule>>;

function byDomain(domains: Readonly<Record<string, ShapeRules>>): RulesByDomain {
  return new Map(Object.entries(domains).map(([domain, rules]) => [domain, new Map(Object.entries(rules))]));
}

const standardRules = byDomain({
  "": {
    ...attentionRules,
    ...controlFlowRules,
    ...elementwiseRules,
    ...encodingRules,
    ...generatorRules,
    ...imageRules,
    ...indexingRules,
    ...matrixRules,
    ...reductionRules,
    ...reshapingRules,
    ...sequenceRules,
    ...signalRules,
    ...slicingRules,
    ...windowRules,
  },
  "ai.onnx.ml": classicalRules,
  "ai.onnx.preview": { FlexAttention: flexAttention },
  "ai.onnx.preview.training": trainingRules,
});

const runtimeRules = byDomain({ "": unofficialRules, "com.microsoft": microsoftRules });

/** The rule for an operator that ONNX defines, or else for one that ONNX Runtime adds. */
export function ruleFor({ opType, domain }: Operator, isStandard: boolean): ShapeRule | undefined {
  return (isStandard ? standardRules : runtimeRules).get(canonicalDomain(domain))?.get(opType);
}
