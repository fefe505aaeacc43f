/** What a job is given beyond the machine's own programs. */
export interface Tools {
  /** Shown read-only. */
  mounts: string[];
  /** Put before PATH. */
  path: string[];
  env: Record<string, string>;
  /** `instead` is the other version that jobs get, such as `nodejs 20.20.2`. */
  missing: { tool: string; reason: string; instead?: string }[];
}
