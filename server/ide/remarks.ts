import { locate } from "../formats/text/locate";
import type { SourceMap } from "../formats/text/source-map";
import type { Remark } from "../passes/pass";
import { itemAt, pack, type PackedList } from "./packed-list";

/** One pass's remarks, each by the offset of the token that it is about. */
export interface LocatedRemarks {
  readonly offsets: Uint32Array;
  readonly texts: PackedList<string>;
}

export function locateRemarks(sourceMap: SourceMap, remarks: Iterable<Remark>): LocatedRemarks {
  const offsets: number[] = [];
  function* locatedTexts(): Iterable<string> {
    for (const { subject, text } of remarks) {
      const location = locate(sourceMap, subject);
      if (!location) continue;
      offsets.push(location.token.start);
      yield text;
    }
  }
  const texts = pack(locatedTexts());
  return { offsets: new Uint32Array(offsets), texts };
}

export function remarksAt({ offsets, texts }: LocatedRemarks, offset: number): string[] {
  const found: string[] = [];
  for (let index = offsets.indexOf(offset); index >= 0; index = offsets.indexOf(offset, index + 1)) {
    found.push(itemAt(texts, index) ?? "");
  }
  return found;
}
