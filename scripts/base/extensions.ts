/** One thing that a feature hands to the core. Calling it puts it in place. */
export type Contribution = () => void;

/** A feature is all that it hands to the core, as its index.ts lists it. */
export type Feature = readonly Contribution[];

/** A place where the core takes something from the features without knowing them. It is declared beside its reader. */
export interface ExtensionPoint<T> {
  /** For a feature's list. */
  with(...items: T[]): Contribution;
  /** For an item whose code a quiet tick should not load. `make` is called when the point is first read. */
  later(make: () => T): Contribution;
  all(): readonly T[];
}

export function extensionPoint<T>(): ExtensionPoint<T> {
  const installed: T[] = [];
  const unmade: (() => T)[] = [];
  return {
    with:
      (...items) =>
      () =>
        void unmade.push(...items.map((item) => () => item)),
    later: (make) => () => void unmade.push(make),
    all(): readonly T[] {
      for (const make of unmade.splice(0)) installed.push(make());
      return installed;
    },
  };
}

/** Called once, at start-up, before any setting is read. */
export function install(features: readonly Feature[]): void {
  for (const contribute of features.flat()) contribute();
}
