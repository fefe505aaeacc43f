import { expect, test } from "bun:test";
import { HOUR, openStory, topic } from "../../../support/story.ts";

test("a worker gets its topic whole, and a real fault that it declines waits for the owner's yes", async () => {
  const title = "Stop `<!--<script>` from swallowing the page";
  const why = 'encode("<!--<script>") comes back unchanged, which lets anyone break a page.';
  const worker = (session) =>
    session.title === title
      ? { status: "declined", forOwner: true, summary: "A fix would give it away.\n\nTry ?q=boom." }
      : { status: "declined", summary: "It is meant." };
  await using story = openStory("local", { env: { SLATE: "2,0,0" }, script: { worker } });
  story.offer(topic("app", title, "small", { why }), topic("app", "Apples"));

  await story.tick();

  expect(story.sessionsOf("worker").find((session) => session.title === title).prompt).toContain(why);
  expect(story.sessionsOf("worker")[0].prompt).toContain("This repository is private.");
  expect(story.pulls()).toEqual([]);
  const [mail] = await story.mails();
  const { id } = story.task(title);
  expect(mail.subject).toContain("1 to decide");
  expect(mail.text.match(/A fix would give it away/g)).toHaveLength(1);
  for (const verb of ["unblock", "close"]) expect(mail.text.replace(/\s+/g, " ")).toContain(`task ${verb} ${id}`);

  await story.cycle(3 * HOUR);
  expect(story.sessionsOf("worker")).toHaveLength(2);

  delete story.script.worker;
  expect((await story.cli("task", "unblock", id, "--why", "Escape it, and strip nothing.")).stdout).toContain(id);
  await story.act("dispatch");
  await story.act("pr-review");

  const { prompt } = story.sessionsOf("worker").at(-1);
  for (const kept of [why, "Try ?q=boom.", "Escape it, and strip nothing."]) expect(prompt).toContain(kept);
  expect(story.pulls()).toHaveLength(1);
  expect(story.sessionsOf("reviewer")[0].prompt).not.toContain("boom");
});

test("what a worker leaves to the owner is not posted on a labelled issue, or on a pull request", async () => {
  await using story = openStory("github", { env: { SLATE: "1,1,0" } });
  story.offer(topic("app", "Apples"));
  await story.tick();

  story.script.worker = () => ({ status: "declined", forOwner: true, summary: "Try ?q=boom.", reply: "See ?q=boom." });
  story.org.addIssue("app", { title: "Search acts oddly", labels: ["heartbeat"] });
  story.org.commit("app", { "mine.txt": "Mine\n" }, story.pull("Apples").branch);
  await story.act("reconcile");
  story.org.comment(story.pull("Apples"), "Is the search box safe?");
  await story.cycle(HOUR);

  expect(JSON.stringify([story.org.issues(), story.pulls()])).not.toContain("boom");
  const mail = (await story.mails()).at(-1);
  expect(mail.subject).toContain("1 to decide, 1 asked of you");
  expect(mail.text.match(/Try \?q=boom/g)).toHaveLength(2);
});
