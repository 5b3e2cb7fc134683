// The kernels of one of ONNX Runtime's providers, as scripts/kernel_table.py writes them.
import { ownEntry } from "../ir/own-entry";

export interface Kernel {
  /** The position of its release among the table's `runtimes`. */
  readonly release: number;
  readonly firstOpset: number;
  readonly lastOpset: number;
  /**
   * The element types by the type variables of the operator's schema, or by the positions of its inputs where ONNX
   * defines no schema. A variable that is left out may have any type.
   */
  readonly types: ReadonlyMap<string, ReadonlySet<string>>;
}

type EncodedKernel = [release: number, firstOpset: number, lastOpset: number, typeLists: Record<string, number>];

/** What a generated file exports. */
interface Encoded {
  readonly typeLists: readonly string[];
  readonly encodedKernels: Readonly<Record<string, string>>;
}

/** Decodes an operator's kernels when they are first asked for. */
export class KernelTable {
  private readonly decoded = new Map<string, readonly Kernel[]>();
  private readonly typeSets: (ReadonlySet<string> | undefined)[] = [];

  constructor(private readonly encoded: Encoded) {}

  /** Names such as `Relu` or `com.microsoft.Gelu`. */
  get operators(): string[] {
    return Object.keys(this.encoded.encodedKernels);
  }

  kernelsOf(operator: string): readonly Kernel[] {
    let kernels = this.decoded.get(operator);
    if (!kernels) {
      const rows = JSON.parse(ownEntry(this.encoded.encodedKernels, operator) ?? "[]") as EncodedKernel[];
      kernels = rows.map((row) => this.decode(row));
      this.decoded.set(operator, kernels);
    }
    return kernels;
  }

  private decode([release, firstOpset, lastOpset, lists]: EncodedKernel): Kernel {
    const setOf = (list: number): ReadonlySet<string> =>
      (this.typeSets[list] ??= new Set(this.encoded.typeLists[list]?.split(" ")));
    const types = Object.entries(lists).map(([name, list]) => [name, setOf(list)] as const);
    return { release, firstOpset, lastOpset, types: new Map(types) };
  }
}
