// The first JavaScript to run. It links the library's modules, each when it is first needed.

export default function boot(functions: Native): number {
  const loaded = new Map<string, { exports: any }>();
  function load(id: string): any {
    let module = loaded.get(id);
    if (!module) {
      const setUp = functions.library(id);
      if (!setUp) throw new Error(`the library has no module ${id}`);
      loaded.set(id, (module = { exports: {} }));
      try {
        setUp(module, module.exports, load, functions);
      } catch (error) {
        loaded.delete(id);
        throw error;
      }
    }
    return module.exports;
  }
  functions.load = load;
  load("internal.globals");
  return load("internal.loop").run(load("commands.node").main);
}
