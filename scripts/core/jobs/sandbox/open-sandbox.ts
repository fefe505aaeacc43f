import type { Sandbox, SandboxSettings, Variables } from "./sandbox.ts";

/** What it knows of tools is asked for on the first command, so that a tick which runs none need not load the ecosystems. */
type LazySettings = Omit<SandboxSettings, "tools"> & { tools(): SandboxSettings["tools"] };

/** `machine` is the harness's environment. It only says where toolchains and certificates are. */
export function openSandbox(settings: LazySettings, machine: Variables = process.env): Sandbox {
  let made: Sandbox | undefined;
  /** Most ticks run no command, and so need not look for toolchains or load the proxy's `node:http`. */
  function sandbox(): Sandbox {
    const { bubblewrap }: typeof import("./bubblewrap.ts") = require("./bubblewrap.ts");
    const { unconfined }: typeof import("./unconfined.ts") = require("./unconfined.ts");
    made ??= (settings.kind === "bwrap" ? bubblewrap : unconfined)({ ...settings, tools: settings.tools() }, machine);
    return made;
  }
  // A check costs a start and is asked for before every session, so one that has passed stands.
  let sound = false;
  async function check(): Promise<void> {
    if (!sound) await sandbox().check();
    sound = true;
  }
  return {
    kind: settings.kind,
    scratch: settings.scratch,
    check,
    hasLayers: () => sandbox().hasLayers(),
    inside: (folder) => sandbox().inside(folder),
    which: (program) => sandbox().which(program),
    run: (command) => sandbox().run(command),
  };
}
