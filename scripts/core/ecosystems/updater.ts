/** Runs a command in the package's folder and gives its output's lines, or null if it failed. */
export type Shell = (command: string, input?: string) => Promise<string[] | null>;

/** Updates within the ranges that the manifest allows. */
export interface Updater {
  id: string;
  tool: string;
  /** The files that it may change. The first holds the versions. */
  files: [string, ...string[]];
  /** The direct production dependencies that it can update. */
  production(): Promise<string[]>;
  versions(lock: string): { name: string; version: string }[];
  /** What an update must leave as it was, such as the lockfile's own version. */
  format(lock: string): string;
  update(shell: Shell, names: string[], lock: string, cutoff: string): Promise<boolean>;
  /** When a release came out. Undefined where the registry does not say. */
  published(shell: Shell, name: string, version: string): Promise<string | undefined>;
}
