import { join } from "node:path";
import { Problem } from "../../../base/problem.ts";
import { readOwnerFile } from "../../../base/settings/config-file.ts";

export const APPS = ["heartbeat", "reviewer"] as const;
export type AppName = (typeof APPS)[number];

export interface AppKeys {
  appId: string;
  installationId: string;
  privateKey: string;
}

/** Each App has three files in HEARTBEAT_HOME. */
export type AppFile = "app.pem" | "app-id" | "installation-id";

export const appFilePath = (home: string, app: AppName, file: AppFile): string => join(home, `${app}-${file}`);

export const APP_ID = /^(\d+|Iv[\w.]+)$/;

function readKeyFile(path: string, holds: string, valid: (text: string) => boolean): string {
  const text = readOwnerFile(path)?.trim();
  if (text === undefined) throw new Problem("key-file", `${path} is missing. It should hold ${holds}.`);
  if (!valid(text)) throw new Problem("key-file", `${path}:1: it should hold ${holds}, and nothing else.`);
  return text;
}

function isPrivateKey(pem: string): boolean {
  // Loaded here, since every tick needs this file and only one on GitHub has keys.
  const { createPrivateKey }: typeof import("node:crypto") = require("node:crypto");
  try {
    return createPrivateKey(pem).asymmetricKeyType === "rsa";
  } catch {
    return false;
  }
}

export function readAppKeys(home: string, app: AppName): AppKeys {
  const path = (file: AppFile): string => appFilePath(home, app, file);
  return {
    privateKey: readKeyFile(path("app.pem"), `the ${app} App's private key`, isPrivateKey),
    appId: readKeyFile(path("app-id"), `the ${app} App's id`, (text) => APP_ID.test(text)),
    installationId: readKeyFile(path("installation-id"), "the number of its installation", (text) =>
      /^\d+$/.test(text),
    ),
  };
}

export function readBothApps(home: string): Record<AppName, AppKeys> {
  const apps = { heartbeat: readAppKeys(home, "heartbeat"), reviewer: readAppKeys(home, "reviewer") };
  if (apps.heartbeat.appId !== apps.reviewer.appId) return apps;
  const cause = `${join(home, "reviewer-app-id")}:1: this is the contributor's App, which cannot review its own work.`;
  throw new Problem("key-file", cause, "Create a second App for the reviewer, as docs/setup.md describes.");
}
