// Written by `wasm-skill setup opencode`. With --remove, that takes it away again.
import { execFileSync } from "node:child_process";

const program = "wasm-skill";

export const WasmSkill = async ({ directory }) => ({
  "tool.execute.before": async ({ tool, sessionID }, { args }) => {
    if (tool !== "bash") return;
    const event = { tool_name: tool, tool_input: args, session_id: sessionID, cwd: directory };
    const output = execFileSync(program, ["hook", "opencode"], { input: JSON.stringify(event), encoding: "utf8" });
    const reply = JSON.parse(output || "{}");
    if (reply.deny) throw new Error(reply.deny);
    if (reply.command) args.command = reply.command;
  },
});
