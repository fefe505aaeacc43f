import { linesMatching, pinsMatching } from "../dependencies.ts";
import type { Dependencies } from "../ecosystem.ts";

export const dependencies: Dependencies = {
  registry: "go",
  files: /(^|\/)go\.(mod|work)$/,
  read: (text) => ({
    gives: [/^module\s+"?([^\s"]+)/m.exec(text)?.[1]],
    uses: [...text.matchAll(/^(?:require)?[ \t]+(\S+)[ \t]+v\d\S*[ \t]*\r?$/gm)].map(([, name]) => name),
  }),
  locations: (text) => linesMatching(text, /^(?!module\s)/),
  pins: [[/^go\.mod$/, pinsMatching(/^(?:require +|[\t ]+)(\S+\.\S+) v(\S+)(?: *\/\/.*)?\r?$/gm)]],
  relock: { "go.sum": "go mod tidy" },
};
