import { z } from "zod";
import { readTomlFile } from "./toml-file.ts";

const Command = z.string().trim().min(1);
/** One item may be written without its brackets. */
const List = z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(Command));

const paths = (pattern: RegExp, example: string, most: number): z.ZodType<string[]> =>
  List.refine((all) => all.every((each) => pattern.test(each)), `has to list paths, such as ${example}`).refine(
    (all) => all.length <= most,
    `can list ${most} at most`,
  );

const Qa = z
  .strictObject({
    deploy: Command,
    smoke: Command,
    serve: Command,
    url: z.url({ protocol: /^https?$/ }),
    pages: paths(/^\/\S*$/, '["/", "/pricing"]', 10),
    endpoints: paths(/^\/\S*( +[1-5]\d\d)?$/, '["/up", "/admin 401"]', 50),
    gate: z.enum(["off", "block", "fix-first"]),
  })
  .partial();

export const RepoSettings = z
  .strictObject({
    skip: z.boolean(),
    protect: List,
    setup: List,
    checks: List,
    test: Command,
    fixers: List,
    needs: List,
    ignore_checks: List,
    authority: z.enum(["review", "assemble", "ship"]),
    deploy_env: List,
    deploy_mounts: List,
    qa: Qa,
    production: z
      .strictObject({ deploy: Command, smoke: Command, rollback: Command, deploy_env: List, deploy_mounts: List })
      .partial(),
    site: z.strictObject({ url: z.url({ protocol: /^https?$/ }), expect: List.optional() }),
    probes: List,
  })
  .partial();
export type RepoSettings = z.infer<typeof RepoSettings>;

const ReposFile = z.strictObject({
  defaults: RepoSettings.default({}),
  repos: z.record(z.string(), RepoSettings).default({}),
});
export type ReposFile = z.infer<typeof ReposFile>;

export const readReposFile = (file: string): ReposFile => readTomlFile(file, ReposFile);

/** A repository's own table over the defaults. `names` are its name and then its former ones, so that a rename drops no setting. */
export function settingsFor(
  { defaults, repos }: ReposFile,
  names: readonly string[],
): RepoSettings & { protect: string[] } {
  const own = names.flatMap((name) =>
    Object.entries(repos).filter(([key]) => key.toLowerCase() === name.toLowerCase()),
  )[0]?.[1];
  return {
    ...defaults,
    ...own,
    // Under `skip = true` in the defaults, having a table is what lets a repository in.
    skip: own ? (own.skip ?? false) : defaults.skip,
    protect: [...(defaults.protect ?? []), ...(own?.protect ?? [])],
  };
}
