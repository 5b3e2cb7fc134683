import { type Call, ensure, type Kernel, kernel, type Kernels } from "./call";
import { erf, mapReals, notNaN, unary } from "./unary";

/** An activation whose function depends on the node's attributes. */
function activation(since: number, functionOf: (call: Call) => (value: number) => number): Kernel {
  return kernel(since, (call) => {
    const activate = functionOf(call);
    return mapReals(call.input(0), (value) => activate(notNaN(value)));
  });
}

const sigmoid = (x: number): number => 1 / (1 + Math.exp(-x));
const softplus = (x: number): number => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x)));
const clampToUnit = (x: number): number => Math.max(0, Math.min(1, x));

export const activationKernels: Kernels = {
  Relu: unary(
    1,
    (x) => (notNaN(x) < 0 ? 0 : x),
    (x) => (x < 0n ? 0n : x),
  ),
  Sigmoid: unary(1, sigmoid),
  Softplus: unary(1, softplus),
  Softsign: unary(1, (x) => x / (1 + Math.abs(x))),
  Mish: unary(18, (x) => x * Math.tanh(softplus(x))),
  HardSwish: unary(14, (x) => x * clampToUnit(x / 6 + 0.5)),

  Celu: activation(12, (call) => {
    const alpha = call.float("alpha", 1);
    ensure(alpha !== 0);
    return (x) => Math.max(0, x) + Math.min(0, alpha * Math.expm1(x / alpha));
  }),

  Elu: activation(1, (call) => {
    const alpha = call.float("alpha", 1);
    return (x) => (x < 0 ? alpha * Math.expm1(x) : x);
  }),

  Gelu: activation(20, (call) => {
    if (call.choice("approximate", ["none", "tanh"]) === "none") return (x) => 0.5 * x * (1 + erf(x / Math.SQRT2));
    return (x) => 0.5 * x * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3)));
  }),

  HardSigmoid: activation(1, (call) => {
    const [alpha, beta] = [call.float("alpha", 0.2), call.float("beta", 0.5)];
    return (x) => clampToUnit(alpha * x + beta);
  }),

  LeakyRelu: activation(1, (call) => {
    const alpha = call.float("alpha", 0.01);
    return (x) => (x < 0 ? alpha * x : x);
  }),

  Selu: activation(6, (call) => {
    const [alpha, gamma] = [call.float("alpha", 1.67326319), call.float("gamma", 1.05070102)];
    return (x) => gamma * (x > 0 ? x : alpha * Math.expm1(x));
  }),

  Shrink: activation(9, (call) => {
    const [bias, threshold] = [call.float("bias", 0), call.float("lambd", 0.5)];
    return (x) => (x < -threshold ? x + bias : x > threshold ? x - bias : 0);
  }),

  Swish: activation(24, (call) => {
    const alpha = call.float("alpha", 1);
    return (x) => x * sigmoid(alpha * x);
  }),

  ThresholdedRelu: activation(10, (call) => {
    const alpha = call.float("alpha", 1);
    return (x) => (x > alpha ? x : 0);
  }),
};
