// Tells miadi-console what this Pi is at. `miadi-console setup agents` wrote it, and `--undo` removes it.
import { spawn } from "node:child_process";

const PROGRAM = __PROGRAM__;

export default function (pi: any) {
  let told: Promise<unknown> = Promise.resolve();
  let signalled = false;
  let input: any = {};

  // One at a time, so that they arrive in order. Only the last is waited for.
  function tell(event: string, ctx: any, more: object = {}) {
    if (!ctx.hasUI || !process.stdout.isTTY) return;
    const payload = JSON.stringify({
      hook_event_name: event,
      session_id: ctx.sessionManager.getSessionId(),
      transcript_path: ctx.sessionManager.getSessionFile(),
      name: ctx.sessionManager.getSessionName(),
      cwd: ctx.cwd,
      argv: ["pi", ...process.argv.slice(2)],
      context_window: ctx.model?.contextWindow,
      busy: !ctx.isIdle(),
      ...more,
    });
    told = told.then(() => new Promise((done) => {
      const env = { ...process.env, MIADI_HOOK_AGENT: "pi" };
      const hook = spawn(PROGRAM, ["hook", "agent"], { env, stdio: ["pipe", "ignore", "ignore"], detached: true, timeout: 20000 });
      hook.on("error", done).on("close", done);
      hook.stdin.on("error", () => {}).end(payload);
    })).catch(() => {});
  }

  // Pi says "quit" for a signal too.
  const noteSignal = () => { signalled = true; };
  const signals = ["SIGHUP", "SIGTERM"] as const;

  pi.on("session_start", (event: any, ctx: any) => {
    for (const signal of signals) if (ctx.hasUI) process.prependOnceListener(signal, noteSignal);
    tell("session_start", ctx, { reason: event.reason });
  });
  pi.on("input", (event: any) => { input = event; });
  pi.on("agent_start", (_: any, ctx: any) => {
    tell("agent_start", ctx, { prompt: input.text, unprompted: input.source !== "interactive" });
  });
  pi.on("agent_settled", (event: any, ctx: any) => {
    input = {};
    if (!signalled) tell("agent_settled", ctx, { aborted: event.aborted, busy: false });
  });
  pi.on("ui_prompt_start", (event: any, ctx: any) => tell("ui_prompt_start", ctx, { title: event.title }));
  for (const event of ["ui_prompt_end", "session_info_changed", "model_select"]) {
    pi.on(event, (_: any, ctx: any) => tell(event, ctx));
  }
  pi.on("session_shutdown", async (event: any, ctx: any) => {
    for (const signal of signals) process.off(signal, noteSignal);
    tell("session_shutdown", ctx, { reason: signalled ? "signal" : event.reason });
    await told;
  });
}
