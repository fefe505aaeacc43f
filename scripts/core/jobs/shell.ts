import { quote } from "shell-quote";

/** Words as one shell command. Plain words stay bare, since people read these commands. */
export const shellLine = (words: readonly string[]): string =>
  words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : quote([word]))).join(" ");

export const inDir = (dir: string, command: string): string =>
  dir === "." ? command : `cd ${shellLine([dir.replace(/^-/, "./-")])} && ${command}`;

/** Any text as one word of `sh`, for scripts that nobody reads. */
export const shellWord = (text: string): string => `'${text.replaceAll("\0", "").replaceAll("'", "'\\''")}'`;
