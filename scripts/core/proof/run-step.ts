import { posix } from "node:path";
import type { Shell } from "../jobs/open-shell.ts";
import { fetches } from "./calls.ts";
import type { CheckResult } from "./check-result.ts";
import { parseHandover } from "./hosted-runner.ts";
import { outputReader } from "./read-output.ts";
import type { Step, Suite } from "./recipe.ts";

/** What a step hands to those after it. */
interface Handover {
  env: Record<string, string>;
  outputs: Record<string, string>;
  path: string[];
}

export interface StepRun {
  result: CheckResult;
  /** Absent if it was not started. */
  handover?: Handover;
}

/** A step with its expressions evaluated. */
export interface ReadyStep {
  step: Step;
  script: string;
  /** As the sandbox sees it. */
  dir: string;
  env: Record<string, string>;
  path: readonly string[];
  timeoutMs: number;
}

/** Its files come back through its output, since a process that it left running could swap one for a link. */
const wrapper = ({ shell, role }: Step, mark: string): string => `files=$(mktemp -d) && cd "$2" || exit 126
export GITHUB_ENV=$files/env GITHUB_OUTPUT=$files/outputs GITHUB_PATH=$files/path GITHUB_STEP_SUMMARY=$files/summary GITHUB_STATE=$files/state
: >"$GITHUB_ENV" >"$GITHUB_OUTPUT" >"$GITHUB_PATH"; printf '%s\\n' "$1" >"$files/script"
${shell.replaceAll("{0}", '"$files/script"')}
status=$?
send() { [ ! -s "$2" ] || printf '\\n%s %s %s\\n' ${mark} "$1" "$(base64 -w0 <"$2")"; }
for name in env outputs path; do send $name "$files/$name"; done
${role === "test" || role === "other" ? JUNIT_FILES : ""}
exit $status`;

const JUNIT_FILES = `find . \\( -name node_modules -o -name .git \\) -prune -o -type f -name '*.xml' -newer "$files/script" -size -2800k \\
-exec grep -l '<testsuite' {} + 2>/dev/null | head -n 2000 | while read -r report; do send report "$report"; done`;

export async function runStep(
  shell: Shell,
  clone: string,
  suites: readonly Suite[],
  { step, script, dir, env, path, timeoutMs }: ReadyStep,
): Promise<StepRun> {
  const mark = crypto.randomUUID();
  const reader = outputReader(step, suites, clone);
  const handover: Handover = { env: {}, outputs: {}, path: [] };
  const ran = await shell.run({
    argv: ["sh", "-c", wrapper(step, mark), "sh", script, posix.normalize(dir)],
    cwd: ".",
    env,
    path,
    github: step.role === "setup" && (step.origin !== "ci" || step.calls.some(fetches)),
    timeoutMs,
    onLine(line) {
      // The older way to give an output, which GitHub still takes.
      const [, name, value = ""] = /^::set-output name=(.+?)::(.*)/.exec(line) ?? [];
      if (name) handover.outputs[name] = value;
      if (!line.startsWith(mark)) return reader.read(line);
      const [, kind, encoded = ""] = line.split(" ");
      const text = Buffer.from(encoded, "base64").toString();
      if (kind === "report") reader.readReport(text);
      else if (kind === "path") handover.path = text.split(/\r?\n/).filter(Boolean).reverse();
      else if (kind === "env" || kind === "outputs") Object.assign(handover[kind], parseHandover(text));
    },
  });
  return { result: reader.result(ran, timeoutMs), handover };
}
