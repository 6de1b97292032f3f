// What an application tells the host.

import type { ApprovalRequest, JsonSchema, Need, SessionEvent } from "./values";

export interface HostOptions {
  /** The folders to search for skills. */
  skills?: readonly string[];
  /** Adds the usual folders of this project and of the user. */
  project?: string;
  stateDir?: string;
  cacheDir?: string;
  concurrentCalls?: number;
}

/** What guests get beyond the workspace. Relative paths start there. */
export interface Grants {
  read?: readonly string[];
  write?: readonly string[];
  hosts?: readonly string[];
  /** The names of this process's variables that guests see. */
  env?: readonly string[];
  variables?: Record<string, string>;
  /** Guests get a placeholder, which becomes the value in requests to `host`. That host needs its own grant. */
  secrets?: readonly { name: string; host: string; value?: string }[];
  /** Such as `pypi:tabulate`, `npm:marked`, or `host:git` for a confined program. */
  packages?: readonly string[];
  /** These run outside the sandbox, with all of this process's rights. */
  programs?: readonly string[];
  /** As a refusal or `missingGrants` gave them. */
  needs?: readonly Need[];
}

/** Bounds on each call. Sizes are in bytes. */
export interface Limits {
  seconds?: number;
  memory?: number;
  output?: number;
  written?: number;
  openFiles?: number;
  depth?: number;
  data?: number;
}

/** `allow` and true hold for the session. `remember` holds until the skill changes. Anything else denies. */
export type Decision = "allow" | "remember" | "deny" | boolean;

export interface SessionOptions {
  grants?: Grants;
  limits?: Limits;
  readOnly?: boolean;
  dryRun?: boolean;
  offline?: boolean;
  workspaceAt?: string;
  timeZone?: string;
  dataOwner?: string;
  /** Sessions that name the same user of yours have one share of the host between them. */
  client?: string;
  /** Asked when a skill wants more than it has. Without this, that is refused. */
  approve?: (request: ApprovalRequest) => Decision | Promise<Decision>;
  onEvent?: (event: SessionEvent) => unknown;
}

export interface Abortable {
  /** Stops the work. The promise rejects with its reason, once the changes have been rolled back. */
  signal?: AbortSignal;
}

export interface ScriptOptions extends Abortable {
  stdin?: string | Uint8Array;
}

export interface InstallOptions extends Abortable {
  /** Default: all that the source has. */
  skills?: readonly string[];
  reference?: string;
  force?: boolean;
  onEvent?: (event: SessionEvent) => unknown;
}

/** A tool of your own. It runs natively on a model's arguments, so check them. */
export interface Tool {
  name: string;
  description: string;
  inputSchema: JsonSchema;
  readOnly?: boolean;
  /** The model gets what it returns, as JSON unless it is text, or what it throws. */
  run(input: any, options: Abortable): unknown;
}
