const BOX = /^([ \t>]*(?:[-*+]|\d+[.)]) +\[)([ xX])(\] +(.*))/gm;

/** Sets each checkbox as `tick` says. A box's name is its words, and which of the boxes with those words it is. */
function withBoxes(markdown: string, tick: (name: string, ticked: boolean) => boolean): string {
  const seen = new Map<string, number>();
  return markdown.replace(BOX, (_, before: string, mark: string, after: string, words: string) => {
    seen.set(words, (seen.get(words) ?? 0) + 1);
    return `${before}${tick(`${seen.get(words)} ${words}`, mark !== " ") ? "x" : " "}${after}`;
  });
}

function ticksIn(markdown: string): Map<string, boolean> {
  const ticks = new Map<string, boolean>();
  withBoxes(markdown, (name, ticked) => ticks.set(name, ticked) && ticked);
  return ticks;
}

export const unticked = (markdown: string): string => withBoxes(markdown, () => false);

/** Ticks and unticks in `next` the boxes that someone ticked and unticked between `written` and `shown`. */
export function withTicksOf(written: string, shown: string, next: string): string {
  const [was, is] = [ticksIn(written), ticksIn(shown)];
  return withBoxes(next, (name, ticked) => (was.get(name) === is.get(name) ? ticked : (is.get(name) ?? ticked)));
}
