// The fields of onnx.proto that we read or write, as tags: a field's number together with its wire type.
import { WireType } from "@bufbuild/protobuf/wire";

const tagOf = (wireType: WireType) => (field: number) => (field << 3) | wireType;
const varint = tagOf(WireType.Varint);
const sized = tagOf(WireType.LengthDelimited);
const fixed32 = tagOf(WireType.Bit32);
const fixed64 = tagOf(WireType.Bit64);

export const ModelTag = {
  irVersion: varint(1),
  producerName: sized(2),
  producerVersion: sized(3),
  domain: sized(4),
  modelVersion: varint(5),
  docString: sized(6),
  graph: sized(7),
  opset: sized(8),
  metadata: sized(14),
  trainingInfo: sized(20),
  function: sized(25),
  configuration: sized(26),
};

export const OpsetTag = { domain: sized(1), version: varint(2) };

export const EntryTag = { key: sized(1), value: sized(2) };

export const FunctionTag = {
  name: sized(1),
  input: sized(4),
  output: sized(5),
  attributeName: sized(6),
  node: sized(7),
  docString: sized(8),
  opset: sized(9),
  domain: sized(10),
  attributeDefault: sized(11),
  valueInfo: sized(12),
  overload: sized(13),
  metadata: sized(14),
};

export const GraphTag = {
  node: sized(1),
  name: sized(2),
  initializer: sized(5),
  docString: sized(10),
  input: sized(11),
  output: sized(12),
  valueInfo: sized(13),
  quantizationAnnotation: sized(14),
  sparseInitializer: sized(15),
  metadata: sized(16),
};

export const NodeTag = {
  input: sized(1),
  output: sized(2),
  name: sized(3),
  opType: sized(4),
  attribute: sized(5),
  docString: sized(6),
  domain: sized(7),
  overload: sized(8),
  metadata: sized(9),
  deviceConfiguration: sized(10),
};

export const AttributeTag = {
  name: sized(1),
  float: fixed32(2),
  int: varint(3),
  string: sized(4),
  tensor: sized(5),
  graph: sized(6),
  floats: fixed32(7),
  packedFloats: sized(7),
  ints: varint(8),
  packedInts: sized(8),
  strings: sized(9),
  tensors: sized(10),
  graphs: sized(11),
  docString: sized(13),
  type_proto: sized(14),
  type_protos: sized(15),
  kind: varint(20),
  reference: sized(21),
  sparse_tensor: sized(22),
  sparse_tensors: sized(23),
};

export const ValueInfoTag = { name: sized(1), type: sized(2), docString: sized(3), metadata: sized(4) };

export const TensorTag = {
  dim: varint(1),
  packedDims: sized(1),
  elementType: varint(2),
  floats: sized(4),
  float: fixed32(4),
  int32s: sized(5),
  int32: varint(5),
  string: sized(6),
  int64s: sized(7),
  int64: varint(7),
  name: sized(8),
  raw: sized(9),
  doubles: sized(10),
  double: fixed64(10),
  uint64s: sized(11),
  uint64: varint(11),
  docString: sized(12),
  externalEntry: sized(13),
  isExternal: varint(14),
  metadata: sized(16),
};

export const SparseTensorTag = { values: sized(1), indices: sized(2), dim: varint(3), packedDims: sized(3) };

export const TypeTag = {
  tensor: sized(1),
  seq: sized(4),
  map: sized(5),
  opaque: sized(7),
  sparse_tensor: sized(8),
  optional: sized(9),
};

export const TensorTypeTag = { elementType: varint(1), shape: sized(2) };
export const ShapeTag = { dim: sized(1) };
export const DimTag = { size: varint(1), symbol: sized(2) };
/** Sequences and optionals alike. */
export const WrapperTypeTag = { element: sized(1) };
export const MapTypeTag = { key: varint(1), element: sized(2) };
export const OpaqueTypeTag = { domain: sized(1), name: sized(2) };

export const TrainingTag = {
  initialization: sized(1),
  algorithm: sized(2),
  initializationBinding: sized(3),
  updateBinding: sized(4),
};
export const AnnotationTag = { tensorName: sized(1), parameter: sized(2) };
export const DeviceConfigurationTag = { sharding: sized(2) };
export const ShardingTag = { tensorName: sized(1) };

/** The tag that the same repeated field has when it is packed. */
export const packedTag = (tag: number): number => sized(tag >>> 3);
