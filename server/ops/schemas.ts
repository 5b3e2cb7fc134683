import { attribute, type Attribute, type AttributeKind } from "../ir/attribute";
import { canonicalDomain } from "../ir/node";
import { ownEntry } from "../ir/own-entry";
import { encodedSchemas, newestOpsets, typeLists } from "./generated/schemas";

/** A formal input or output. */
export interface ParameterSchema {
  readonly name: string;
  /** A type variable such as `T`, which stands for one type throughout a node; or a type such as `tensor(int64)`. */
  readonly type: string;
  /** The last parameter may repeat: `variadic` with one type, or `heterogeneous` with a type for each. */
  readonly option: "single" | "optional" | "variadic" | "heterogeneous";
  /** Spelled as ONNX does, without spaces: `tensor(float)`, `seq(tensor(int64))`, `map(string,float)`. */
  readonly allowedTypes: ReadonlySet<string>;
}

export interface AttributeSchema {
  readonly name: string;
  readonly kind: AttributeKind;
  readonly required: boolean;
  readonly default: Attribute | undefined;
}

export interface OperatorSchema {
  readonly opType: string;
  /** Canonical, so empty for `ai.onnx`. */
  readonly domain: string;
  readonly sinceVersion: number;
  /** The operator was withdrawn at `sinceVersion`. A later version may bring it back. */
  readonly deprecated: boolean;
  /** `undefined` where ONNX does not say, as for operators that hold a subgraph. */
  readonly deterministic: boolean | undefined;
  readonly inputs: readonly ParameterSchema[];
  readonly outputs: readonly ParameterSchema[];
  readonly minInputs: number;
  /** `Infinity` when the last parameter repeats; likewise `maxOutputs`. */
  readonly maxInputs: number;
  readonly minOutputs: number;
  readonly maxOutputs: number;
  readonly attributes: ReadonlyMap<string, AttributeSchema>;
}

// The layout that scripts/generate-schemas.py writes.
type EncodedParameter = [name: string, type: string, option: ParameterSchema["option"], typeList: number];
type EncodedDefault = number | string | number[] | string[];
type EncodedAttribute = [name: string, kind: AttributeKind, required: 0 | 1, value?: EncodedDefault];
type EncodedSchema = [
  sinceVersion: number,
  deprecated: 0 | 1,
  deterministic: boolean | null,
  counts: [minInputs: number, maxInputs: number | null, minOutputs: number, maxOutputs: number | null],
  inputs: EncodedParameter[],
  outputs: EncodedParameter[],
  attributes: EncodedAttribute[],
];

const typeSets: (ReadonlySet<string> | undefined)[] = [];

/** One version of an operator. A model needs one of the several that there are, so each is decoded when it is asked for. */
interface Version {
  readonly encoded: EncodedSchema;
  schema: OperatorSchema | undefined;
}

const versionsByDomain = new Map<string, Map<string, readonly Version[]>>();

function decodeParameter([name, type, option, list]: EncodedParameter): ParameterSchema {
  return { name, type, option, allowedTypes: (typeSets[list] ??= new Set(typeLists[list]?.split(" "))) };
}

function decodeDefault(name: string, kind: AttributeKind, value: EncodedDefault): Attribute {
  if (typeof value === "string") return attribute.string(name, value);
  if (typeof value === "number") return kind === "int" ? attribute.int(name, value) : attribute.float(name, value);
  if (kind === "strings") return { name, kind, value: value.map((text) => Buffer.from(String(text))) };
  return kind === "ints" ? attribute.ints(name, value.map(Number)) : attribute.floats(name, value.map(Number));
}

function decodeAttribute([name, kind, required, value]: EncodedAttribute): [string, AttributeSchema] {
  const fallback = value === undefined ? undefined : decodeDefault(name, kind, value);
  return [name, { name, kind, required: required === 1, default: fallback }];
}

function decodeSchema(opType: string, domain: string, encoded: EncodedSchema): OperatorSchema {
  const [sinceVersion, deprecated, deterministic, counts, inputs, outputs, attributes] = encoded;
  return {
    opType,
    domain,
    sinceVersion,
    deprecated: deprecated === 1,
    deterministic: deterministic ?? undefined,
    inputs: inputs.map(decodeParameter),
    outputs: outputs.map(decodeParameter),
    minInputs: counts[0],
    maxInputs: counts[1] ?? Infinity,
    minOutputs: counts[2],
    maxOutputs: counts[3] ?? Infinity,
    attributes: new Map(attributes.map(decodeAttribute)),
  };
}

function versionsOf(opType: string, domain: string): readonly Version[] {
  const known = versionsByDomain.get(domain)?.get(opType);
  if (known) return known;
  const text = ownEntry(ownEntry(encodedSchemas, canonicalDomain(domain)), opType);
  if (text === undefined) return [];
  if (domain !== canonicalDomain(domain)) return versionsOf(opType, canonicalDomain(domain));
  const versions = (JSON.parse(text) as EncodedSchema[]).map((encoded) => ({ encoded, schema: undefined }));
  const ofDomain = versionsByDomain.get(domain) ?? new Map<string, readonly Version[]>();
  versionsByDomain.set(domain, ofDomain.set(opType, versions));
  return versions;
}

const schemaOf = (opType: string, domain: string, version: Version): OperatorSchema =>
  (version.schema ??= decodeSchema(opType, canonicalDomain(domain), version.encoded));

/** Every version of an operator, oldest first. Empty for an operator that ONNX does not define. */
export function schemaVersions(opType: string, domain = ""): readonly OperatorSchema[] {
  return versionsOf(opType, domain).map((version) => schemaOf(opType, domain, version));
}

/** Whether ONNX defines the operator, at any opset. */
export const hasSchema = (opType: string, domain: string): boolean => versionsOf(opType, domain).length > 0;

/**
 * The version in force at `opset`, which may be a deprecated one. Beyond `newestOpset` it is the last version that we
 * know of, and the operator may have changed since.
 */
export function schemaAt(opType: string, domain: string, opset: number): OperatorSchema | undefined {
  const versions = versionsOf(opType, domain);
  for (let index = versions.length - 1; index >= 0; index--) {
    const version = versions[index];
    if (version && version.encoded[0] <= opset) return schemaOf(opType, domain, version);
  }
  return undefined;
}

/** The operators that can be used at `opset`, by name. */
export function schemasAt(domain: string, opset: number): OperatorSchema[] {
  return Object.keys(ownEntry(encodedSchemas, canonicalDomain(domain)) ?? {}).flatMap((opType) => {
    const schema = schemaAt(opType, domain, opset);
    return schema && !schema.deprecated ? [schema] : [];
  });
}

/** `undefined` for a domain that ONNX does not define. */
export function newestOpset(domain = ""): number | undefined {
  return ownEntry(newestOpsets, canonicalDomain(domain));
}

/** The formal parameter for the input or output at `index`. */
export function parameterAt(parameters: readonly ParameterSchema[], index: number): ParameterSchema | undefined {
  if (index < parameters.length) return parameters[index];
  const last = parameters.at(-1);
  return last?.option === "variadic" || last?.option === "heterogeneous" ? last : undefined;
}

/** The operator's page in ONNX's reference. */
export function referenceUrl({ opType, domain }: OperatorSchema): string {
  return `https://onnx.ai/onnx/operators/onnx_${domain.replaceAll(".", "")}_${opType}.html`;
}
