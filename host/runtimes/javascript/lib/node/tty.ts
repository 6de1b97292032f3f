import { lazy } from "../internal/lazy";
import { WriteStream } from "../internal/output";

const tty = { isatty: (fd: number) => Number.isInteger(fd) && native.isTerminal(fd), WriteStream };
lazy(tty, { ReadStream: () => require("../internal/input").ReadStream });

export = tty;
