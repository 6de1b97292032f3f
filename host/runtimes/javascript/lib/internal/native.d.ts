// The functions of src/, which every module of the library gets as `native`.

type Pairs = [string, string][];
type Callback = (...args: any[]) => any;
type Options = Record<string, any>;

/** Its type (a `descriptor-type` of WASI), size, links, and times of access, modification and change. */
type RawStat = [number, number, number, number, number, number];

interface Hasher {
  update(bytes: Uint8Array): void;
  digest(): Uint8Array;
  copy(): Hasher;
}

interface ChildCommand {
  program: string;
  args: string[];
  env: Pairs;
  cwd: string;
  /** Each number that it gets, with ours for it. */
  descriptors: [number, number][];
}

/** The kind is one of those in loop.ts, and the number a descriptor's or a child's. */
type HostEvent = [kind: number, number: number];

interface HttpRequest {
  method: string;
  url: string;
  headers: Pairs;
  body: Uint8Array;
  followRedirects: boolean;
}

type HttpResponse = [status: number, url: string, headers: Pairs, body: Uint8Array];

interface Native {
  args: string[];
  env: Pairs;
  cwd: string;

  // Set by the library.
  load(id: string): any;
  onRejection(promise: Promise<unknown>, reason: unknown, isHandled: boolean): void;
  resolveModule(specifier: string, importer: string, type?: string): string;
  loadModule(name: string): [source: string, meta: object];

  // engine.rs
  library(id: string): Callback | undefined;
  evaluate(name: string, source: string): any;
  runModule(name: string, source: string, meta: object): Promise<void>;
  runJobs(): void;
  classOf(value: unknown): number;
  promiseDetails(promise: Promise<unknown>): [state: 0 | 1 | 2, result: unknown];
  proxyDetails(value: unknown): [target: object, handler: object] | undefined;

  // codecs.rs
  encode(wellFormed: string): Uint8Array;
  decode(bytes: Uint8Array): string;
  isUtf8(bytes: Uint8Array): boolean;
  random(length: number): Uint8Array;
  hasher(algorithm: string): Hasher | undefined;
  compress(method: string, bytes: Uint8Array, level: number): Uint8Array;

  // stdio.rs and files.rs throw the name of an `error-code` of WASI.
  print(fd: number, bytes: Uint8Array): void;
  readStdin(length: number): Uint8Array;
  isTerminal(fd: number): boolean;
  exit(status: number): never;
  open(path: string, follow: boolean, openFlags: number, descriptorFlags: number): number;
  close(fd: number): void;
  read(fd: number, length: number, position: number): Uint8Array;
  write(fd: number, bytes: Uint8Array, position: number | undefined): void;
  truncate(fd: number, size: number): void;
  sync(fd: number): void;
  fstat(fd: number): RawStat;
  stat(path: string, follow: boolean): RawStat;
  identity(path: string, follow: boolean): number;
  list(path: string): [name: string, type: number][];
  setTimes(path: string, follow: boolean, accessed: number, modified: number): void;
  mkdir(path: string): void;
  rmdir(path: string): void;
  unlink(path: string): void;
  readlink(path: string): string;
  rename(from: string, to: string): void;
  symlink(target: string, path: string): void;
  link(from: string, to: string): void;

  // zone.rs
  setZone(name: string | undefined): void;
  zoneAt(name: string, seconds: number): string;

  // processes.rs and host.rs throw the case and the message of a `failure`. Descriptors are the host's here.
  spawn(command: ChildCommand): number;
  poll(pid: number): number | undefined;
  kill(pid: number, signal: number): void;
  wait(events: HostEvent[], milliseconds: number): number[];
  waitOrResponse(events: HostEvent[], milliseconds: number): number[];
  pipe(): [reader: number, writer: number];
  fromBytes(bytes: Uint8Array): number;
  nothing(): number;
  release(number: number): void;
  descriptors(): number[];
  take(number: number): Uint8Array | undefined;
  give(number: number, bytes: Uint8Array): number | undefined;
  shareExamined(position: number | undefined): number;
  positionOfExamined(position: number): number | undefined;
  startRequest(request: HttpRequest): number;
  nextResponse(): [id: number, response?: HttpResponse, failure?: string[]] | undefined;
  cancelRequest(id: number): void;
  which(name: string): string | undefined;
  skillDir(): string | undefined;
  getMode(absolutePath: string): number;
  setMode(absolutePath: string, mode: number): void;
  ask(topic: string, payload: Uint8Array): Uint8Array;
}

declare const native: Native;
