// What the host reports. Text in these may come from a skill, and is untrusted.

export type JsonSchema = Record<string, unknown>;
export type ChangeKind = "created" | "modified" | "deleted";

export interface Skill {
  name: string;
  description: string;
  folder: string;
  warnings: string[];
}

export interface Catalog {
  skills: Skill[];
  /** Why each folder that is not among the skills was left out. */
  skipped: string[];
  /** The list of skills, for a system prompt. */
  prompt: string;
}

export interface Activation {
  /** The instructions, files and functions, marked up for a model. */
  text: string;
  functions: { name: string; description: string; inputSchema: JsonSchema }[];
  /** Each component or export that cannot be called, with the reason. */
  faults: string[];
}

/** One thing that can be granted. More kinds will come, so deny those that you do not know. */
export interface Need {
  kind: string;
  value: string;
  /** Completes "it may ...". */
  description: string;
}

export interface Refusal {
  action: string;
  reason: string;
  /** The grants that would allow it. */
  needs: Need[];
}

export interface ApprovalRequest {
  skill: string | null;
  /** Anyone can give a skill any name, so decide by this. */
  folder: string | null;
  needs: Need[];
}

/** More types will come. */
export type SessionEvent = { message: string } & (
  | { type: "status" }
  | { type: "activated"; skill: string }
  | { type: "log"; skill: string | null; level: "debug" | "info" | "warn" | "error" }
  | { type: "progress"; skill: string | null; done: number; total: number | null }
  | { type: "finished"; skill: string | null; record: Record<string, unknown> }
);

export interface Change {
  path: string;
  kind: ChangeKind;
}

export interface Checkpoint {
  id: string;
  time: Date;
  action: string;
  changes: Change[];
}

export interface Diff extends Change {
  editedSince: boolean;
  text: string;
}

export interface Undone {
  id: string;
  restored: string[];
  /** What was left alone. */
  conflicts: { path: string; reason: string }[];
  warnings: string[];
}

export interface Applied {
  id: string;
  changes: Change[];
  /** What has changed since the dry run. With any, nothing was applied. */
  outdated: string[];
}

export interface ToolDefinition {
  name: string;
  description: string;
  inputSchema: JsonSchema;
  readOnly: boolean;
}

export interface ToolOutput {
  text: string;
  isError: boolean;
  changed: string[];
  pictures: { mediaType: string; base64: string }[];
}

export interface PlannedSkill {
  name: string;
  origin: string;
  /** If so, it has no description and no needs here. */
  upToDate: boolean;
  description: string;
  needs: Need[];
  /** What it would overwrite, which takes `force`. */
  clash: string | null;
}
