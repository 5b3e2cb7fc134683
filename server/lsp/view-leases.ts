import { randomUUID } from "node:crypto";
import { digestOfText } from "../formats/files/text-digest";
import { namedIn } from "../formats/view/leases";
import type { Lease } from "../formats/view/records";
import { DAY_MS, Storage } from "../formats/view/storage";
import { isView, modelPathOf } from "../ide/document-uri";
import type { DocumentState } from "../ide/snapshot";
import { unlessUserError } from "../ir/errors";

/** A running server renews its leases, so the first only counts after a crash. The second is for a closed window. */
const [OPEN_DAYS, UNSAVED_DAYS] = [30, 365];

/** All that a document has named since it was opened, which undo and redo can bring back. */
interface Held {
  readonly name: string;
  readonly bases: Set<string>;
  readonly items: Set<string>;
}

const digestOfLines = (text: string): string => digestOfText(text.replaceAll("\r\n", "\n"));

/** The editor restores an unsaved document with the same text, so the next server can find its lease. */
const unsavedLeaseName = ({ uri, text }: DocumentState): string => digestOfLines(`${uri}\n${text}`);

/** Keeps what the open and the unsaved documents need from being tidied out of the storage. */
export class ViewLeases {
  private readonly storage: Storage;
  private readonly held = new Map<string, Held>();
  /** For each model, the digest of the view that its file was last printed as or saved from. */
  private readonly savedTexts = new Map<string | undefined, string>();

  constructor(folder: string) {
    const storage = (this.storage = new Storage(folder));
    if (storage.hasSubfolder("leases") || !storage.hasSubfolder("bases")) return;
    // This storage is from before there were leases, and a closed window may have an unsaved view that needs any of it.
    this.put(randomUUID(), { bases: storage.namesIn("bases"), items: storage.namesIn("items") }, OPEN_DAYS);
  }

  open(state: DocumentState): void {
    if (this.hold(state.uri, state.text)) this.storage.remove("leases", unsavedLeaseName(state));
  }

  /** Adds what `text` names to the document's lease, and tells whether it has written that. */
  hold(uri: string, text: string): boolean {
    const held = this.held.get(uri) ?? { name: randomUUID(), bases: new Set(), items: new Set() };
    const sizeBefore = held.bases.size + held.items.size;
    const { bases, items } = namedIn(text);
    for (const base of bases) held.bases.add(base);
    for (const item of items) held.items.add(item);
    if (held.bases.size + held.items.size === sizeBefore) return false;
    this.held.set(uri, held);
    return this.write(held);
  }

  noteSaved(path: string, text: string): void {
    this.savedTexts.set(path, digestOfLines(text));
    // Without this folder, the next server would take the view's base for one from before there were leases.
    this.storage.addSubfolder("leases");
  }

  renew(): void {
    for (const held of this.held.values()) this.write(held);
  }

  close(uri: string): void {
    const held = this.held.get(uri);
    if (held) this.storage.remove("leases", held.name);
    this.held.delete(uri);
  }

  /** The window closes with these documents open. The editor keeps their unsaved texts, but no history to undo. */
  leave(documents: readonly DocumentState[]): void {
    for (const state of documents.filter(({ uri }) => this.held.has(uri))) {
      const { uri, text } = state;
      const isSaved = !isView(uri) || this.savedTexts.get(modelPathOf(uri)) === digestOfLines(text);
      if (isSaved || this.put(unsavedLeaseName(state), namedIn(text), UNSAVED_DAYS)) this.close(uri);
    }
  }

  private write({ name, bases, items }: Held): boolean {
    return this.put(name, { bases: [...bases], items: [...items] }, OPEN_DAYS);
  }

  /** A storage that cannot be written is reported by the action or the save that needs it, and not at each keystroke. */
  private put(name: string, named: Omit<Lease, "until">, days: number): boolean {
    const written = unlessUserError(() => {
      this.storage.putRecord("leases", name, { ...named, until: Date.now() + days * DAY_MS });
      return true;
    });
    return written ?? false;
  }
}
