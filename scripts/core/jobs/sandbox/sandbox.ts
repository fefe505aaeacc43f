import type { Readable } from "node:stream";
import type { ProxySettings } from "../../../base/settings/proxy.ts";
import type { RegistryAccess } from "./mirrors.ts";
import type { Scratch } from "./temporary.ts";
import type { ToolFacts } from "./tool-facts.ts";

export type Variables = Readonly<Record<string, string | undefined>>;

/** What a command may reach. All else, the home network and this machine's services included, is refused. */
export interface Network {
  /** The package registries, the owner's mirrors and SANDBOX_HOSTS. */
  registries: boolean;
  /** The repository's own `hosts`, which are allowed wherever the registries are. */
  hosts?: readonly string[];
  /** The repository's services, which a command gets anyway if it has the registries. */
  services?: boolean;
  /** Only while fetching dependencies. */
  github?: boolean;
  /** The model's base URL, and any other that its login needs. For sessions only. */
  model?: string | readonly string[];
  /** The URL of a site that the owner named. Only for QA's browser. */
  site?: string;
  /** This machine's own network, with no proxy and nothing refused. Only for the owner's deploy commands. */
  open?: boolean;
}

/** The network of a command that is running. */
export interface LiveNetwork {
  /** Opens or shuts the way to GitHub. Shutting it cuts the connections that are open. */
  allowGitHub(allowed: boolean): void;
  /** The hosts that were refused since the last call. */
  takeRefused(): string[];
}

/** Folders of this machine whose files show through a folder of the command's own, and which it cannot change. */
export interface Layer {
  /** Relative to the command's `folder`. */
  at: string;
  shared: readonly string[];
}

export interface Command {
  argv: readonly string[];
  /** The folder that it can write. It sees it at `sandbox.inside(folder)`. */
  folder: string;
  /** Relative to `folder`. */
  cwd?: string;
  /** Paths relative to `folder` that it may only read. */
  readOnly?: readonly string[];
  /** Further paths of this machine to show read-only where they are, such as an agent's own program. */
  mounts?: readonly string[];
  /** Paths of this machine that it may also write, where they are. Never for a repository's code, but for the owner's deploy commands. */
  writable?: readonly string[];
  /** Only where the sandbox `hasLayers`. */
  layers?: readonly Layer[];
  /** Its /tmp and home, where it shares them with another command. Only in bubblewrap. */
  scratch?: Scratch;
  /** Whether its root is read-only, so that nothing can be added to /etc. Only in bubblewrap. */
  sealed?: boolean;
  /** Added to a bare environment: nothing of the harness's own is inherited. */
  env?: Readonly<Record<string, string>>;
  /** Standard input, which is closed after it. */
  input?: string | Readable;
  network: Network;
  /** Called before it starts, if its network goes through the sandbox's proxy. */
  onNetwork?: (network: LiveNetwork) => void;
  timeoutMs: number;
  /** Ends it early, with everything that it started. */
  signal?: AbortSignal;
  /** Each line of standard output. A line over the limit is dropped, never held. */
  onLine?: (line: string) => void;
  /** Called in place of `onLine` for a line that was dropped. */
  onLongLine?: () => void;
}

export interface Ran {
  ended: "exited" | "timeout" | "stopped";
  /** Null unless it exited. 127 when the program is missing. */
  exit: number | null;
  /** The end of standard output and standard error, interleaved. */
  output: string;
  refusedHosts: string[];
  /** Set, to the cause, if it was killed for its memory. Its output then ends with that too. */
  overMemory?: string;
}

export interface Sandbox {
  readonly kind: "bwrap" | "none";
  /** The folder on disk that scratch space is made in. */
  readonly scratch: string;
  /** Throws the Problem `sandbox` unless commands can run. */
  check(): Promise<void>;
  /** Whether this system has the overlays that a `Layer` takes. */
  hasLayers(): Promise<boolean>;
  /** Where a command sees its folder. In bubblewrap that is one fixed path, so warm caches can be copied about. */
  inside(folder: string): string;
  /** Where a command would find this program, if anywhere. */
  which(program: string): string | null;
  /** When it resolves, nothing that the command started is alive. A command that fails is a value, not an exception. */
  run(command: Command): Promise<Ran>;
}

export interface SandboxSettings {
  kind: "bwrap" | "none";
  /** The owner's home folder, where toolchains and mirror settings are looked for. */
  ownerHome: string;
  /** A function, so that a tick which runs no command need not load them. */
  registries(): readonly RegistryAccess[];
  tools: readonly ToolFacts[];
  /** PATH from config.env, searched before the usual places. */
  path: string | undefined;
  mounts: readonly string[];
  env: Readonly<Record<string, string>>;
  hosts: readonly string[];
  /** A folder on disk, in which each command gets its /tmp and its home. */
  scratch: string;
  /** The owner's own proxy, through which the sandbox's goes out. */
  proxy?: ProxySettings;
  /** The most memory that one command may hold. 0 is no limit. */
  memoryBytes?: number;
  /** Files and folders that must stay out of sight even where a mount holds them: config, keys, state, clones. */
  hidden: readonly string[];
}
