/** How many code units two texts have in common at their start, and how many of the others at their end. */
export function sharedEnds(first: string, second: string): { head: number; tail: number } {
  const shorter = Math.min(first.length, second.length);
  let [head, tail] = [0, 0];
  while (head < shorter && first.charCodeAt(head) === second.charCodeAt(head)) head++;
  const fromEnd = (text: string): number => text.charCodeAt(text.length - 1 - tail);
  while (head + tail < shorter && fromEnd(first) === fromEnd(second)) tail++;
  return { head, tail };
}
