import { Outcome, type OutcomeView } from "./outcome";
import { type Callbacks, Handle, only } from "./requests";
import type { Abortable, Grants, ScriptOptions, Tool } from "./settings";
import { Tools, type ToolsView } from "./tools";
import type { Activation, Applied, Catalog, Checkpoint, Diff, Need, Undone } from "./values";

class Run extends Handle {}

/** One conversation: a workspace, a policy, and a private `/tmp` that is deleted on closing. */
export class Session extends Handle {
  readonly workspace: string;

  /** @internal */
  constructor(view: { handle: number; workspace: string }, callbacks: Callbacks) {
    super(view.handle, callbacks);
    this.workspace = view.workspace;
  }

  /** The skills that were there when the session began. */
  catalog(): Promise<Catalog> {
    return this.request({ catalog: {} });
  }

  /** Reads a skill's instructions and compiles its components. `words` replaces `$ARGUMENTS`. */
  async activate(skill: string, words = "", options: Abortable = {}): Promise<Activation> {
    return this.request({ activate: { skill, arguments: words } }, only(options, "signal").signal);
  }

  /** Calls a typed function. */
  async call<Value = any>(
    skill: string,
    name: string,
    input: object = {},
    options: Abortable = {},
  ): Promise<Outcome<Value>> {
    return this.#run({ call: { skill, function: name, arguments: input } }, only(options, "signal"));
  }

  /** Runs a script, by its path in the skill's folder. */
  async exec(
    skill: string,
    script: string,
    args: readonly string[] = [],
    options: ScriptOptions = {},
  ): Promise<Outcome> {
    const { stdin } = only(options, "stdin", "signal");
    return this.#run({ exec: { skill, script, args, stdin: base64(stdin) } }, options);
  }

  /** Runs a bash command, with a skill's grants or with the session's alone. */
  async shell(command: string, options: ScriptOptions & { skill?: string } = {}): Promise<Outcome> {
    const { skill, stdin } = only(options, "skill", "stdin", "signal");
    return this.#run({ shell: { skill, command, stdin: base64(stdin) } }, options);
  }

  /** The built-in tools for a model, and yours. */
  async tools(own: readonly Tool[] = []): Promise<Tools> {
    const custom = own.map(({ name, description, inputSchema, readOnly }) => ({
      name,
      description,
      inputSchema,
      readOnly,
    }));
    const tools = new Map(own.map((tool) => [tool.name, tool]));
    return new Tools(await this.request<ToolsView>({ tools: { custom } }), { ...this.callbacks, tools });
  }

  /** What the skill asks for and does not have. */
  missingGrants(skill: string): Promise<Need[]> {
    return this.request({ missingGrants: { skill } });
  }

  /** Stores grants, for every session with this state folder, until the skill changes. */
  async grant(skill: string, grants: Grants): Promise<void> {
    await this.request({ grant: { skill, grants } });
  }

  /** Deletes the skill's stored grants, and says whether it had any. */
  revoke(skill: string): Promise<boolean> {
    return this.request({ revoke: { skill } });
  }

  /** Makes the session's calls one step for `undo`, while `work` lasts. That gets the step's id. */
  async run<T>(action: string, work: (id: string) => T | Promise<T>): Promise<T> {
    const { handle, id } = await this.request<{ handle: number; id: string }>({ beginRun: { action } });
    const run = new Run(handle);
    try {
      return await work(id);
    } finally {
      run.close();
    }
  }

  /** What can be undone in this workspace, newest first. */
  async checkpoints(): Promise<Checkpoint[]> {
    const views = await this.request<(Omit<Checkpoint, "time"> & { time: number })[]>({ checkpoints: {} });
    return views.map((view) => ({ ...view, time: new Date(view.time * 1000) }));
  }

  /** What a call or a run changed, or what applying a dry run would. Default: the last. */
  changes(id?: string): Promise<Diff[]> {
    return this.request({ changes: { id } });
  }

  /** Makes all the changes of a dry run, or none. */
  apply(id?: string): Promise<Applied> {
    return this.request({ apply: { id } });
  }

  /** Restores what a call or a run changed. A file edited since is left alone, or with `force` set aside. */
  undo(id?: string, { force }: { force?: boolean } = {}): Promise<Undone> {
    return this.request({ undo: { id, force } });
  }

  /** Reverses an undo. */
  redo(id?: string, { force }: { force?: boolean } = {}): Promise<Undone> {
    return this.request({ redo: { id, force } });
  }

  async #run(operation: object, { signal }: Abortable): Promise<Outcome> {
    return new Outcome(await this.request<OutcomeView>(operation, signal));
  }
}

function base64(data: string | Uint8Array = ""): string {
  return Buffer.from(data).toString("base64");
}
