import { parse, quote } from "shell-quote";

/** Words as one shell command. Plain words stay bare, since people read these commands. */
export const shellLine = (words: readonly string[]): string =>
  words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : quote([word]))).join(" ");

export const inDir = (dir: string, command: string): string =>
  dir === "." ? command : `cd ${shellLine([dir.replace(/^-/, "./-")])} && ${command}`;

/** The commands of a line made of plain words, `&&` and `;`. Anything that needs a shell to understand gives none. */
export function plainCommands(line: string): string[][] {
  if (/[$`]/.test(line)) return [];
  const commands: string[][] = [[]];
  for (const token of parse(line)) {
    if (typeof token === "string") commands.at(-1)?.push(token);
    else if ("comment" in token) break;
    else if (token.op === "&&" || token.op === ";") commands.push([]);
    else return [];
  }
  return commands.filter((words) => words.length > 0);
}

/** Any text as one word of `sh`, for scripts that nobody reads. */
export const shellWord = (text: string): string => `'${text.replaceAll("\0", "").replaceAll("'", "'\\''")}'`;
