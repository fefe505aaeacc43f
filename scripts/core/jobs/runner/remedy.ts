// A remedy is worded for one machine. From a runner it is about two: programs are there, and settings are here.

/** A runner refuses that. */
const WITHOUT_SANDBOX = / To run with no isolation at all, .*/;
const NAMES_SETTING = /config\.env|repos\.toml|settings\.md|`heartbeat recipe|\b[A-Z]+_[A-Z_]+\b/;
const NAMES_MACHINE = /\b(install|folders?|path)\b/i;

/** A login is the one setting that a runner holds itself. */
export function remedyFromRunner(remedy: string, isLogin = false): string {
  const words = remedy
    .replace(WITHOUT_SANDBOX, "")
    .replaceAll("this machine's", "its")
    .replace(/\b(STATE|CACHE)_DIR\b/g, "heartbeat's cache");
  if (isLogin || !NAMES_SETTING.test(words)) return `On the runner: ${words}`;
  return NAMES_MACHINE.test(words)
    ? `${words} Programs and folders are looked for on the runner, but settings are read on the machine that ticks.`
    : words;
}
