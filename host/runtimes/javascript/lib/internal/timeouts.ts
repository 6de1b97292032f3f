// Timers, in a binary heap by the time at which each is due.

interface Entry {
  due: number;
  order: number;
  take(): Callback;
  /** False once the timer was cleared or restarted. Such entries stay in the heap until they reach its top. */
  isCurrent(): boolean;
}

const heap: Entry[] = [];
const referenced = new Set<Timeout>();
const byNumber = new Map<number, Timeout>();
let count = 0;

const isBefore = (a: Entry, b: Entry) => a.due < b.due || (a.due === b.due && a.order < b.order);

function push(entry: Entry): void {
  let at = heap.length;
  for (let parent; at > 0 && isBefore(entry, heap[(parent = (at - 1) >> 1)]); at = parent) heap[at] = heap[parent];
  heap[at] = entry;
}

function pop(): void {
  const last = heap.pop()!;
  let at = 0;
  for (let child = 1; child < heap.length; at = child, child = 2 * at + 1) {
    if (child + 1 < heap.length && isBefore(heap[child + 1], heap[child])) child++;
    if (!isBefore(heap[child], last)) break;
    heap[at] = heap[child];
  }
  if (heap.length > 0) heap[at] = last;
}

export function firstTimer(): Entry | undefined {
  while (heap.length > 0 && !heap[0].isCurrent()) pop();
  return heap[0];
}

export const hasReferencedTimers = (): boolean => referenced.size > 0;

export class Timeout {
  #callback: Callback;
  #delay: number;
  #repeats: boolean;
  #number = ++count;
  /** That of its entry in the heap, or 0 if it has none. */
  #order = 0;
  #hasRef = true;
  _destroyed = false;

  constructor(callback: Callback, delay: unknown, repeats: boolean) {
    this.#callback = callback;
    this.#delay = Number(delay) >= 1 && Number(delay) < 2 ** 31 ? Number(delay) : 1;
    this.#repeats = repeats;
    this.refresh();
  }

  static clear(timer: unknown): void {
    (timer instanceof Timeout ? timer : byNumber.get(Number(timer)))?.close();
  }

  refresh(): this {
    if (this._destroyed) return this;
    const order = (this.#order = ++count);
    const take = () => {
      if (this.#repeats) this.refresh();
      else this.#stop();
      return () => this.#callback();
    };
    push({ due: performance.now() + this.#delay, order, take, isCurrent: () => this.#order === order });
    return this.#hasRef ? this.ref() : this;
  }

  #stop(): void {
    this.#order = 0;
    referenced.delete(this);
    byNumber.delete(this.#number);
  }

  close(): this {
    this.#stop();
    this._destroyed = true;
    return this;
  }

  ref(): this {
    this.#hasRef = true;
    if (this.#order) referenced.add(this);
    return this;
  }

  unref(): this {
    this.#hasRef = false;
    referenced.delete(this);
    return this;
  }

  hasRef(): boolean {
    return this.#hasRef;
  }

  [Symbol.toPrimitive](): number {
    if (this.#order) byNumber.set(this.#number, this);
    return this.#number;
  }
}
