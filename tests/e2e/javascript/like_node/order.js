const { EventEmitter, once, on } = require("events");
const timers = require("timers/promises");
const { promisify } = require("util");

const say = (text) => () => console.log(text);
setTimeout(() => {
  console.log("timer");
  setImmediate(say("immediate"));
  Promise.resolve().then(() => process.nextTick(say("tick from a job")));
  queueMicrotask(say("job"));
  process.nextTick(say("tick"));
}, 1);
clearTimeout(+setTimeout(say("never"), 1));
setTimeout(say("never"), 1e8).unref();
process.nextTick(say("first tick"));
Promise.resolve().then(say("first job"));

process.once("beforeExit", async () => {
  let count = 0;
  await new Promise((done) => {
    const interval = setInterval((word) => ++count === 3 && (clearInterval(interval), done(console.log(word))), 2, "thrice");
  });
  console.log(await timers.setTimeout(1, "slept"), await promisify(setTimeout)(1, "again"));
  console.log(await timers.setTimeout(1e8, 0, { signal: AbortSignal.timeout(1) }).catch((error) => error.name));

  function Old() { EventEmitter.call(this); }
  require("util").inherits(Old, EventEmitter);
  const emitter = new Old();
  setImmediate(() => [1, 2].forEach((number) => emitter.emit("data", number)));
  const all = on(emitter, "data");
  console.log(await once(emitter, "data"), (await all.next()).value, (await all.next()).value);

  process.once("unhandledRejection", (reason) => console.log("unhandled", reason));
  process.once("uncaughtException", (error) => console.log("uncaught", error.message));
  Promise.reject("late");
  Promise.reject("caught").catch(() => {});
  setImmediate(() => { throw new Error("thrown"); });
});
process.on("exit", (code) => console.log("exit", code));
