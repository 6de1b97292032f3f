import { Handle, requestNow } from "./requests";
import { Session } from "./session";
import type { HostOptions, InstallOptions, SessionOptions } from "./settings";
import type { PlannedSkill } from "./values";

/** Holds the engine and compiled code. Make one for the process. */
export class Host extends Handle {
  constructor(options: HostOptions = {}) {
    super(requestNow(0, { host: options }));
  }

  /** Begins a conversation, whose guests get `workspace` and the grants and nothing else. */
  async session(workspace: string, { approve, onEvent, ...policy }: SessionOptions = {}): Promise<Session> {
    const session = { ...policy, workspace, hasApprover: Boolean(approve), hasListener: Boolean(onEvent) };
    return new Session(await this.request({ session }), { approve, onEvent });
  }

  /** Fetches a repository, a folder or an archive for the `.agents/skills` of `project`, to be reviewed. */
  async planInstall(source: string, project: string, { signal, onEvent, ...rest }: InstallOptions = {}): Promise<Plan> {
    return new Plan(await this.request({ planInstall: { ...rest, source, project } }, signal, { onEvent }));
  }

  /** `planInstall` and `commit` in one. Later sessions find the skills, if the host searches that project. */
  install(source: string, project: string, { signal, onEvent, ...rest }: InstallOptions = {}): Promise<string[]> {
    return this.request({ install: { ...rest, source, project } }, signal, { onEvent });
  }
}

/** Skills that have been fetched and not yet installed. Closing it deletes them. */
export class Plan extends Handle {
  readonly skills: PlannedSkill[];

  /** @internal */
  constructor(view: { handle: number; skills: PlannedSkill[] }) {
    super(view.handle);
    this.skills = view.skills;
  }

  /** Installs them all or none, and gives the names of those that changed. It grants nothing. */
  commit(): Promise<string[]> {
    return this.request({ commit: {} });
  }
}
