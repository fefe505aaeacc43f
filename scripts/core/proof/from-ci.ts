import { ECOSYSTEMS } from "../ecosystems/index.ts";
import { type Service, serviceKind } from "../jobs/services.ts";
import { shown } from "../workflows/expressions.ts";
import type { CiJob } from "../workflows/jobs.ts";
import { type CallTree, callsOf, roleOf, uploads } from "./calls.ts";
import { ciStep, folderOf, type Source, withoutRunnerOnly } from "./make-step.ts";
import { type Call, type LeftOut, prepares, type RecipeJob, type Step } from "./recipe.ts";

/** One row of a job, with the steps that can run here. */
export interface Row extends RecipeJob {
  source: string;
  skipped: CiJob["skipped"];
  leftOut: LeftOut[];
  /** Something that may have installed its dependencies is not run. */
  lacksSetup: boolean;
  /** What its left-out steps call too. */
  calls: Call[];
}

const PUBLISHES =
  /^((npm|pnpm|yarn( npm)?|bun|cargo|uv|poetry|pdm|hatch|flit|lerna|changeset|deno|(npx|pnpx|bunx|pnpm \w+) \S+)( -\S+)* publish\b|twine upload|gem push|docker push|git push( -\S+)*( origin|$)|gh release|(npx )?semantic-release|goreleaser release|mvn .*\bdeploy|(npx )?(wrangler|netlify|vercel|firebase|flyctl) deploy)(?!.*--(dry-run|snapshot))/;
const APT = /^(sudo( -\S+| \w+=\S+)* )?(apt|apt-get|add-apt-repository|apt-key)( |$)/;
const STARTS_SERVICE = /^sudo (?:systemctl start |service |\/etc\/init\.d\/)(postgres|mysql|mariadb|redis)/;
const NOT_HERE: [RegExp, string][] = [
  [/^sudo /, "it needs root"],
  [/^(docker|docker-compose|podman) (?!--version)/, "it needs Docker"],
  [/^gh /, "it needs a GitHub token"],
];
const IMAGES: Record<string, string> = { node: "nodejs", python: "python", golang: "go", rust: "rust", ruby: "ruby" };

const aptPackages = ({ line }: Call): string[] =>
  APT.test(line)
    ? (/ install (.*)/
        .exec(line)?.[1]
        ?.split(" ")
        .filter((word) => /^[a-z\d]/.test(word)) ?? [])
    : [];

/** The logins of the servers that a hosted runner has installed. */
const RUNNERS_LOGINS = { MYSQL_ROOT_PASSWORD: "root", POSTGRES_HOST_AUTH_METHOD: "trust" };

/** The service that a command starts, with `sudo` or with `docker run`, if it is one that can be started here. */
function startedService({ line, words }: CallTree): Service | null {
  const installed = serviceKind(STARTS_SERVICE.exec(line)?.[1] ?? "");
  if (installed) return { ...installed, ports: [], hosts: [], env: RUNNERS_LOGINS };
  if (!/^docker run.* (-d|--detach) /.test(line)) return null;
  const after = (flag: RegExp): string[] => words.filter((_, at) => flag.test(words[at - 1] ?? ""));
  const kind = words
    .filter((word) => !after(/^--(name|hostname)$/).includes(word))
    .map(serviceKind)
    .find(Boolean);
  const env = Object.fromEntries(after(/^(-e|--env)$/).map((pair) => pair.split(/=(.*)/, 2)));
  return kind ? { ...kind, ports: hostPorts(after(/^(-p|--publish)$/)), hosts: [], env } : null;
}

/** Of `8080:80`, the port that is reached from outside the container. */
const hostPorts = (pairs: readonly string[]): number[] =>
  pairs.map((pair) => Number.parseInt(pair.split(":").at(-2) ?? pair, 10)).filter((port) => port >= 1024);

export async function rowOf(source: Source, job: CiJob): Promise<Row> {
  const leftOut: LeftOut[] = [];
  const leave = (what: string, reason: string, role: string): void => {
    leftOut.push({ what, reason, job: job.name, paths: job.paths, tests: role === "test", counts: role !== "setup" });
  };
  for (const { what, reason, script } of job.omitted)
    leave(what, reason, script === undefined ? "other" : roleOf(await callsOf(script, ".", source.tree)));

  const services: Service[] = [];
  for (const { image, host, ports, env } of job.services) {
    const kind = serviceKind(image);
    // In a container a service is reached by its name, at its own port.
    if (kind)
      services.push({
        ...kind,
        env,
        ...(job.container ? { hosts: [host], ports: [] } : { hosts: [], ports: hostPorts(ports) }),
      });
    else leave(image, "heartbeat cannot start this service", "other");
  }

  const env = withoutRunnerOnly(job.env);
  const all = await Array.fromAsync(job.steps, (step) => ciStep(source, step, { ...job, env }));
  const steps: Step[] = [];
  let skipped = job.skipped;
  let lacksContainer = false;
  for (const step of all) {
    const own = await callsOf(shown(step.script), folderOf(step.dir, job.checkout), source.tree);
    const publishes = step.calls.find(
      ({ line }) => PUBLISHES.test(line) && (step.role !== "test" || own.some((call) => call.line === line)),
    );
    if (publishes)
      skipped ??= { kind: "publishes", reason: `it publishes with ${publishes.line.split(" ", 3).join(" ")}` };
    const started = own.map(startedService);
    services.push(...started.filter((service) => service !== null));
    const [, reason]: [unknown?, string?] =
      NOT_HERE.find(([pattern]) => own.some(({ line }, at) => pattern.test(line) && !APT.test(line) && !started[at])) ??
      (lacksContainer && step.role === "test" ? [null, "it needs what Docker would have started"] : []);
    // Tests that wait for a server which is not there mostly hang.
    lacksContainer ||= Boolean(reason) && own.some(({ line }) => /^docker.* (up|start|-d|--detach)( |$)/.test(line));
    if (reason && !step.mayFail) leave(step.command, reason, step.role);
    const isOptionalCheck = step.mayFail && !step.id && !prepares(step);
    if (!reason && !isOptionalCheck && !onlyUploads(step)) steps.push(step);
  }

  const [, image = "", version] = /^(?:.*\/)?([^:@]*)(?::(\d+(?:\.\d+)*))?/.exec(job.container) ?? [];
  const calls = steps.flatMap((step) => step.calls);
  const tools = [
    ...(Object.hasOwn(IMAGES, image) ? [`${IMAGES[image]}${version ? `=${version}` : ""}`] : []),
    ...job.tools,
    ...calls.flatMap(({ line }) => ECOSYSTEMS.flatMap(({ commands }) => commands.asksFor?.(line) ?? [])),
    ...calls.flatMap(aptPackages).map((name) => `apt:${name}`),
  ];
  return {
    name: job.name,
    origin: "ci",
    source: job.source,
    steps,
    tools,
    // A job may start a second server where it has stopped the first, as MariaDB after MySQL.
    services: [...Map.groupBy(services, ({ kind, ports, hosts }) => [kind, ports, hosts].join()).values()].map(
      ([first]) => first as Service,
    ),
    env,
    paths: job.paths,
    ...(folderOf(job.checkout, []) !== "." && { checkout: job.checkout }),
    ...(job.condition && { condition: job.condition }),
    skipped,
    leftOut,
    lacksSetup: leftOut.length > 0,
    calls: all.flatMap(({ calls }) => calls),
  };
}

const onlyUploads = ({ role, calls }: Step): boolean => role === "setup" && calls.some(uploads);
