import { type CST, type Document, Scalar, visit } from "yaml";

const tokensInPiece = 20_000;

/**
 * A syntax tree takes a hundred times the memory of its text. This turns the finished items of a long list into
 * data while the parser is still inside it, so that their trees can go.
 */
export class LongLists {
  readonly #dataOf: (piece: CST.Document) => unknown[];
  /** By the offset of their list. */
  readonly #taken = new Map<number, unknown[]>();
  #open: { list: CST.BlockSequence; heldBefore: number } | undefined;
  #separable = true;

  constructor(dataOf: (piece: CST.Document) => unknown[]) {
    this.#dataOf = dataOf;
  }

  /** Called after each token, with how many are held. Gives how many still are. */
  shorten(lexeme: string, stack: readonly CST.Token[], held: number): number {
    // After an anchor, a tag or a directive, an item's meaning may depend on what is outside it.
    if (/^[&!%]/.test(lexeme)) this.#separable = false;
    if (stack.length === 0 || (stack.length === 1 && lexeme === "---")) return 0;
    const list = this.#separable ? stack.find((token) => token.type === "block-seq") : undefined;
    if (!list) return held;
    if (this.#open?.list !== list) this.#open = { list, heldBefore: held };
    // The parser still looks at the last two items.
    if (held - this.#open.heldBefore < tokensInPiece || list.items.length <= 2) return held;
    const value = { ...list, items: list.items.splice(0, list.items.length - 2) };
    const taken = this.#taken.get(list.offset) ?? [];
    taken.push(...this.#dataOf({ type: "document", offset: list.offset, start: [], value }));
    this.#taken.set(list.offset, taken);
    return this.#open.heldBefore;
  }

  /** Puts what was taken back at the head of its list. */
  restore(document: Document.Parsed): void {
    if (this.#taken.size === 0) return;
    visit(document, {
      Seq: (_, list) => {
        const offset = list.range?.[0] ?? -1;
        const taken = this.#taken.get(offset) ?? [];
        list.items = [...taken.map((data) => new Scalar(data)), ...list.items];
        this.#taken.delete(offset);
        return visit.SKIP;
      },
    });
  }
}
