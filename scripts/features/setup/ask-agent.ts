import { homedir } from "node:os";
import { dirname } from "node:path";
import type { CredentialInterview, Fault } from "../../core/agents/agent-kind.ts";
import { AGENTS } from "../../core/agents/agents.ts";
import { knownTools } from "../../core/harness/open-harness.ts";
import { findProgram, searchPath } from "../../core/jobs/sandbox/search-path.ts";
import { cronEnvironment } from "./as-cron.ts";
import type { Interview } from "./interview.ts";

const TOOLS = ["bwrap", ...knownTools().flatMap(({ programs = [] }) => programs), "msmtp"];

/** A pasted secret may come with its key, in quotes, or broken over two lines. */
const bare = (pasted: string): string => pasted.replace(/^\s*(export\s+)?[A-Z_]+=|[\s"']/g, "");

function credentialInterview({ ask, flags, value, save, settings }: Interview): CredentialInterview {
  const ofBare =
    (fault?: Fault): Fault =>
    (answer) =>
      fault?.(bare(answer));
  const secret: CredentialInterview["secret"] = async ({ message, fault, typedFault }) =>
    bare(await ask.secret({ message, flag: "token-file", fault: ofBare(fault), typedFault: ofBare(typedFault) }));
  const typed = ask.interactive && flags["token-file"] === undefined;
  return { typed, secret, say: ask.say, link: ask.link, value, save, settings };
}

/** Writes down the folders of those programs that the owner's shell finds and cron would not. */
function keepShellsPath({ ask, file, value, save, settings }: Interview, programs: readonly string[]): void {
  const places = { tools: knownTools(), ownerHome: homedir(), path: settings().PATH, hidden: [] };
  const underCron = searchPath(places, cronEnvironment(file));
  const lost = programs.filter((program) => !findProgram(program, underCron) && Bun.which(program));
  if (lost.length === 0) return;
  const folders = lost.flatMap((program) => Bun.which(program) ?? []).map(dirname);
  save({ PATH: [...new Set([...value("PATH").split(":"), ...folders])].filter(Boolean).join(":") });
  ask.say("info", `Cron would not have found ${lost.join(", ")}, so PATH in config.env now leads there.`);
}

/** Says whether the owner has just given a subscription's token. */
export async function askAgent(interview: Interview): Promise<{ newSubscription: boolean }> {
  const { ask, flags, value, save, settings } = interview;
  const before = settings().AGENT;
  const name = await ask.choose(
    "Which agent does the work?",
    [
      ...Object.entries(AGENTS).map(([value, { title, setup }]) => ({ value, label: setup?.label ?? title })),
      { value: "none", label: "None", hint: "only the repositories' own formatters and linters" },
    ],
    before,
    flags.agent,
  );
  const { required, setup, program } = AGENTS[name] ?? {};
  // Saved together, since the settings would not load with the agent alone.
  const needed = required && {
    [required.key]: await ask.text({
      message: required.question,
      flag: "agent-cmd",
      initial: value(required.key),
      fault: (answer) => (answer ? undefined : `Give ${required.holds}. docs/agents.md says what it gets.`),
    }),
  };
  save({ ...(name !== before && { AGENT: name }), ...needed });
  const subscribed = (): boolean => Boolean(setup?.subscriptionKey && value(setup.subscriptionKey));
  const wasSubscribed = subscribed();
  await setup?.askCredential?.(credentialInterview(interview));
  keepShellsPath(interview, [...(program ? [program(settings())] : []), ...TOOLS]);
  return { newSubscription: subscribed() && !wasSubscribed };
}
