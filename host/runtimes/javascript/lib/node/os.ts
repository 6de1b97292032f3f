// The sandbox as a machine. Nothing here tells of the real one.

import { errnos } from "../internal/errors";

const homedir = (): string => process.env.HOME ?? "/";
const MEMORY = 2 ** 32;

export = {
  EOL: "\n",
  devNull: "/dev/null",
  constants: {
    errno: errnos(),
    signals: { SIGHUP: 1, SIGINT: 2, SIGQUIT: 3, SIGABRT: 6, SIGKILL: 9, SIGPIPE: 13, SIGTERM: 15 },
  },
  homedir,
  tmpdir: () => (process.env.TMPDIR || "/tmp").replace(/(?<=.)\/$/, ""),
  userInfo: () => ({ uid: 1000, gid: 1000, username: process.env.USER, homedir: homedir(), shell: "/bin/bash" }),
  hostname: () => "wasm-skill",
  platform: () => process.platform,
  type: () => "Linux",
  arch: () => process.arch,
  machine: () => process.arch,
  release: () => "0.0.0",
  version: () => "wasm-skill",
  endianness: () => "LE",
  availableParallelism: () => 1,
  cpus: () => [{ model: "WebAssembly", speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } }],
  loadavg: () => [0, 0, 0],
  totalmem: () => MEMORY,
  freemem: () => MEMORY,
  uptime: () => process.uptime(),
  networkInterfaces: () => ({}),
};
