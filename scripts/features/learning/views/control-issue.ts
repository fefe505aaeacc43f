import { count } from "../../../base/text/text.ts";
import type { Harness } from "../../../core/harness/harness.ts";
import type { Audience } from "../../../core/views/control/audience.ts";
import { type Box, box, boxLine } from "../../../core/views/control/box.ts";
import type { AddedSection } from "../../../core/views/control/parts.ts";
import { insightsIn, judgeInsights } from "../insights/bank.ts";
import { type Insight, NOTE_CHARS, repoNames } from "../insights/insight.ts";

const MOST_LISTED = 5;

/** Anyone can see how these ended. The other outcomes are of work that was never published. */
const IN_THE_OPEN: Insight["outcome"][] = ["merged", "revised", "reverted"];

const mayRead = (audience: Audience, { private: hidden, repos, outcome, lesson, note }: Insight): boolean =>
  !audience.public ||
  (!hidden &&
    repos.every(({ id }) => audience.knows(id)) &&
    IN_THE_OPEN.includes(outcome) &&
    !audience.reveals(`${lesson} ${note}`));

function judge(harness: Harness, { say }: Audience, { id, lesson, note, repos }: Insight): [Box, Box] {
  const about = say(repoNames(repos), 80);
  const words = [`**${say(lesson)}**`, say(note, NOTE_CHARS), about && `(${about})`].filter(Boolean).join(" ");
  return [
    box(`Confirm: ${words}`, ["confirm", id], "Confirmed an insight", () => judgeInsights(harness, [id], "confirmed")),
    box(`Discard: ${say(lesson)}`, ["discard", id], "Discarded an insight", () =>
      judgeInsights(harness, [id], "discarded"),
    ),
  ];
}

/** The banked insights, each with a box to confirm it and one to discard it. */
export function insightsSection(harness: Harness, audience: Audience): AddedSection[] {
  const banked = insightsIn(harness, "banked");
  const shown = banked.filter((insight) => mayRead(audience, insight));
  const pairs = shown.map((insight) => judge(harness, audience, insight));
  const withheld = banked.length - shown.length;
  return [
    {
      after: "next",
      heading: "Insights",
      entries: pairs.map((pair) => pair.map(boxLine).join("\n")),
      most: MOST_LISTED,
      footnote: withheld > 0 && `${count(withheld, "insight is", "insights are")} not shown in public.`,
      boxes: pairs.flat(),
    },
  ];
}
