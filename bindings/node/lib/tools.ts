import { type Callbacks, Handle, only } from "./requests";
import type { Abortable } from "./settings";
import type { ToolDefinition, ToolOutput } from "./values";

export interface ToolsView {
  handle: number;
  instructions: string;
  definitions: ToolDefinition[];
}

/** A session as tools for a model. They never change, so a provider's prompt cache stays valid. */
export class Tools extends Handle {
  /** The part of a system prompt that explains the sandbox and lists the skills. */
  readonly instructions: string;
  readonly definitions: ToolDefinition[];

  /** @internal */
  constructor(view: ToolsView, callbacks: Callbacks) {
    super(view.handle, callbacks);
    this.instructions = view.instructions;
    this.definitions = view.definitions;
  }

  /** Runs a tool on a model's arguments, which may still be JSON text. A failure is an output too. */
  async call(name: string, input: unknown = {}, options: Abortable = {}): Promise<ToolOutput> {
    return this.request({ callTool: { name, arguments: input } }, only(options, "signal").signal);
  }
}
