// What ONNX Runtime can load on the CPU. ONNX defines many operators, opsets and types for which it has no kernel.
import type { ElementType } from "../ir/element-type";
import { encodedKernels, runtimes, typeLists } from "./generated/runtime-kernels";
import { KernelTable } from "./kernel-table";

/** The oldest release that a result must run in, and the newest that we know. */
export { runtimes };
export type Runtime = (typeof runtimes)[number];

/**
 * The element types of a node, by the type variables of its schema, or outside the standard domain by the positions
 * of its inputs. A variable that is left out is not known.
 */
export type TypeBinding = ReadonlyMap<string, ElementType>;

/** The runtime promises nothing below this opset, so the table starts there. */
const OLDEST_OPSET = 7;

export const cpuKernels = new KernelTable({ encodedKernels, typeLists });

/**
 * Whether the runtime loads an operator: by a kernel, by casting float16 to float, or by its function body.
 * `operator` is a name like `Relu` or `com.microsoft.Gelu`, and `opset` is the version of its domain.
 */
export function hasKernel(runtime: Runtime, operator: string, opset: number, binding: TypeBinding): boolean {
  const version = operator.includes(".") ? opset : Math.max(opset, OLDEST_OPSET);
  return cpuKernels.kernelsOf(operator).some((kernel) => {
    if (runtimes[kernel.release] !== runtime || version < kernel.firstOpset || version > kernel.lastOpset) return false;
    for (const [variable, type] of binding) if (kernel.types.get(variable)?.has(type) === false) return false;
    return true;
  });
}
