// With one thread, the only use of `Atomics` is to sleep.

export = {
  wait(array: Int32Array, index: number, expected: number, milliseconds = Infinity): string {
    if (array[index] !== expected) return "not-equal";
    native.wait([], Math.max(0, milliseconds));
    return "timed-out";
  },
  notify: () => 0,
  load: (array: Int32Array, index: number) => array[index],
  store: (array: Int32Array, index: number, value: number) => (array[index] = value),
};
