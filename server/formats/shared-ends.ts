/** Equal stretches of this length are passed in one comparison, which is much quicker. */
const BLOCK = 4096;

/** How many code units two texts have in common at their start, and how many of the others at their end. */
export function sharedEnds(first: string, second: string): { head: number; tail: number } {
  const shorter = Math.min(first.length, second.length);
  let [head, tail] = [0, 0];
  const blockAt = (text: string, start: number): string => text.slice(start, start + BLOCK);
  while (head + BLOCK <= shorter && blockAt(first, head) === blockAt(second, head)) head += BLOCK;
  while (head < shorter && first.charCodeAt(head) === second.charCodeAt(head)) head++;
  const lastBlock = (text: string): string => blockAt(text, text.length - tail - BLOCK);
  while (head + tail + BLOCK <= shorter && lastBlock(first) === lastBlock(second)) tail += BLOCK;
  const fromEnd = (text: string): number => text.charCodeAt(text.length - 1 - tail);
  while (head + tail < shorter && fromEnd(first) === fromEnd(second)) tail++;
  return { head, tail };
}
