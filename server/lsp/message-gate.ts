import { setTimeout as delay } from "node:timers/promises";
import { Message, type MessageStrategy } from "vscode-languageserver/node";

/** A client may be unable to answer until its own request has been answered. */
const LONGEST_HOLD_MS = 5000;

/** Holds the client's requests and notifications back, in their order, while the server waits for one of its answers. */
export class MessageGate implements MessageStrategy {
  private readonly holds = new Set<Promise<unknown>>();

  /** `answer` must not reject. */
  holdUntil(answer: Promise<unknown>): void {
    const hold = Promise.race([answer, delay(LONGEST_HOLD_MS)]).finally(() => this.holds.delete(hold));
    this.holds.add(hold);
  }

  readonly handleMessage: MessageStrategy["handleMessage"] = async (message, next) => {
    while (this.holds.size > 0 && !Message.isResponse(message)) await Promise.all(this.holds);
    await next(message);
  };
}
