import { logEvent } from "../../base/state/events.ts";
import { dropJournal, openJournal } from "../../base/state/journal.ts";
import { bullets, code, fenced, oneLine, paragraphs, tail } from "../../base/text/text.ts";
import { minutesOf, promptFor } from "../agents/prompt.ts";
import { shape } from "../agents/results.ts";
import type { Harness } from "../harness/harness.ts";
import { runJob } from "../jobs/run-job.ts";
import type { OrgRepo } from "../org/org.ts";
import { worthTelling } from "../proof/check-result.ts";
import type { Base, Unusable } from "../proof/context.ts";
import { leftOutText, suiteText } from "../proof/gaps.ts";
import { RecipeOffer, stampOf, unprovenSuites, wantsWriter } from "../proof/written-recipe.ts";
import { KeptSession } from "../sessions/kept-session.ts";
import { openSession } from "../sessions/session.ts";
import { hasAgentFor, soulFor } from "../sessions/souls.ts";
import { briefCommand } from "../task/proof.ts";
import { askAboutHosts, checkBase, editRecipe, knownRecipe } from "./base.ts";
import type { KnownRecipe } from "./recipes.ts";

const JOURNAL = "recipe-writer";

function triedText(base: Base | Unusable): string {
  const results = worthTelling(base.results).map(({ command, status, detail, tests }) =>
    paragraphs(
      `${code(briefCommand(command))}: ${status}${tests ? `, with ${tests.counts.passed} tests passing and ${tests.counts.failed} failing` : ""}.`,
      bullets(tests?.failed.slice(0, 20).map((name) => code(oneLine(name, 200))) ?? []),
      detail && fenced(tail(detail, 1500), "text"),
    ),
  );
  return paragraphs(
    `No green check was seen to run ${unprovenSuites(base).map(suiteText).join(", ")}.`,
    ...results.slice(0, 12),
    bullets(leftOutText(base.recipe.leftOut.filter(({ counts }) => counts)).map(({ text }) => text)),
  );
}

async function askWriter(
  harness: Harness,
  repo: OrgRepo,
  base: Base | Unusable,
  stamp: string,
): Promise<NonNullable<KnownRecipe["session"]>> {
  const { settings } = harness;
  const soul = soulFor(harness, "worker");
  const journal = openJournal(harness, JOURNAL, `${repo.id} ${stamp}`, { offer: KeptSession });
  const writer = openSession(harness, journal, "offer", { soul, role: "recipe-writer", result: shape(RecipeOffer) });
  const variables = { REPO: repo.name, TRIED: triedText(base), MINUTES: minutesOf(settings.AGENT_TIMEOUT) };
  const end =
    writer.ended ??
    (await writer.run({
      copy: { name: JOURNAL, base, revision: base.project.revision, env: { HEARTBEAT_REPO: repo.name } },
      prompt: promptFor(settings, soul, "recipe-writer", variables),
    }));
  const session = {
    stamp,
    replayed: null,
    ...(end.ok ? { offer: end.result, refused: null } : { offer: null, refused: `its session failed: ${end.cause}` }),
  };
  await editRecipe(harness, repo, { session });
  dropJournal(harness, JOURNAL);
  return session;
}

/**
 * A base whose tests are unrun or red gets one session to find a better recipe, until its workflows or manifests
 * change. An offer that was refused is replayed when the settings change, which costs no session.
 */
export async function withWrittenRecipe(
  harness: Harness,
  repo: OrgRepo,
  base: Base | Unusable,
): Promise<Base | Unusable> {
  if (!wantsWriter(base) || !hasAgentFor(harness, "worker")) return base;
  const stamp = await stampOf(base.project.revision);
  const last = knownRecipe(harness, repo).session;
  const session = last?.stamp === stamp ? last : await askWriter(harness, repo, base, stamp);
  const { data: offer } = RecipeOffer.safeParse(session.offer);
  if (!offer) return base;

  const { stamp: replayed, replay: result } = await runJob(harness, {
    is: "replay",
    base,
    offer,
    last: session.replayed,
  });
  if (!result) return base;
  if ("refused" in result) {
    await askAboutHosts(harness, repo, [...result.hosts, ...offer.hosts]);
    await editRecipe(harness, repo, { session: { ...session, replayed, refused: result.refused } });
    logEvent(harness, {
      type: "note",
      repo: repo.name,
      text: `The recipe that was written for ${repo.name} is not used: ${result.refused}`,
    });
    return base;
  }
  await editRecipe(harness, repo, { session: { ...session, replayed, refused: null }, written: result.accepted });
  const text = `${repo.name} is now also tested with ${code(briefCommand(offer.test))}, which a model wrote and which caught a planted fault. ${oneLine(offer.summary, 400)}`;
  logEvent(harness, { type: "note", repo: repo.name, text: text.trim(), news: true });
  return checkBase(harness, { ...base.project, written: result.accepted });
}
