import { expect, test } from "vitest";
import { KernelTable } from "../../server/ops/kernel-table";
import { operatorsOf } from "../../server/targets/tables/registered-kernels";
import { Target } from "../../server/targets/target";
import { examined, parseCase } from "./cases";
import { causesOf } from "./support";

const table = new KernelTable({
  typeLists: ["float", "int32", "float int32"],
  encodedKernels: {
    Pow: '[[0,7,12,{"T":0}],[0,15,21,{"T":0,"T1":2}],[0,15,21,{"T":1,"T1":1}],[1,7,25,{}]]',
  },
});
const target = new Target("toy", { title: "Toy", version: "1", operators: operatorsOf(table) });

test.each([
  ["Pow (float[1], float[1]) @7", []],
  ["Pow (int32[1], int32[1]) @12", ["type:int32"]],
  ["Pow (float[1], float[1]) @13", ["Pow:opset-2"]],
  ["Pow (float[1], int32[1]) @15", []],
  ["Pow (int32[1], int32[1]) @21", []],
  ["Pow (int32[1], float[1]) @21", ["Pow:input-1-type-2"]],
  ["Pow (float[1], float[1]) @22", ["opset:too-new"]],
])("a node needs one kernel for its opset and all its types: %s", (line, causes) => {
  expect(causesOf(examined(target, parseCase(line)).verdict)).toEqual(causes);
});
