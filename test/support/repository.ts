import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { scratch, writeFiles } from "./scratch.ts";

const OWNER = ["-c", "user.name=Owner", "-c", "user.email=owner@example.org", "-c", "maintenance.auto=false"];

/** git, as the owner would run it. */
export const ownerGit = (folder, ...args) =>
  execFileSync("git", [...OWNER, ...args], {
    cwd: folder,
    encoding: "utf8",
    stdio: "pipe",
    env: { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" },
  }).trim();

export function commitFiles(folder, files, message = "Change") {
  writeFiles(folder, files);
  ownerGit(folder, "add", "-A");
  ownerGit(folder, "commit", "-q", "--allow-empty", "-m", message);
  return ownerGit(folder, "rev-parse", "HEAD");
}

/** A clone with one commit, or with none if `files` is null. */
export function makeRepository(files, { folder = scratch(), branch = "main" } = {}) {
  mkdirSync(folder, { recursive: true });
  ownerGit(folder, "init", "-q", "-b", branch);
  if (files) commitFiles(folder, files, "Start");
  return folder;
}
