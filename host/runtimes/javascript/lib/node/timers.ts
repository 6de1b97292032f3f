import { timers } from "../internal/loop";

const { queueMicrotask: _, ...own } = timers;

export = { ...own, promises: require("timers/promises") };
