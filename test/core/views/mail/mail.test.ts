import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readConfig } from "../../../../scripts/base/settings/config.ts";
import { loadSettings } from "../../../../scripts/base/settings/settings.ts";
import { lastEvents, logEvent } from "../../../../scripts/base/state/events.ts";
import { openStore } from "../../../../scripts/core/harness/open-store.ts";
import { activeAlerts } from "../../../../scripts/core/schedule/alerts.ts";
import { deliverOutbox, queueMail } from "../../../../scripts/core/views/mail/outbox.ts";
import { writeConfig } from "../../../support/cli.ts";
import { testWith } from "../../../support/needs.ts";
import { steppedClock } from "../../../support/org.ts";
import { scratch, writeFiles } from "../../../support/scratch.ts";
import { MISTAKES, refusing, startSmtp } from "../../../support/smtp.ts";
import { DAY, HOUR, MINUTE, openStory } from "../../../support/story.ts";

/** An outbox with these keys in config.env, and nothing else of heartbeat round it. */
function postOffice(keys, home = scratch()) {
  const clock = steppedClock();
  const settings = loadSettings(readConfig(writeConfig(home, { WORKSPACE: ".", ...keys })));
  const store = openStore(settings, clock);
  const deliver = (after = 0) => {
    clock.advance(after);
    return deliverOutbox(store, settings);
  };
  function queue(subject, item = { title: "News" }) {
    clock.advance(1000);
    const mail = { subject, sections: [{ heading: "All", tone: "plain", items: [item] }], footer: [] };
    return queueMail(store, settings, () => ({ mail, tells: {} }));
  }
  const send = (...mail) => queue(...mail).then(() => deliver());
  return { home, store, queue, deliver, send, alerts: () => activeAlerts(store).map(({ code }) => code) };
}

const subjects = (smtp) => smtp.mails.map(({ subject }) => subject.replace("heartbeat: ", ""));

test.each([
  ["STARTTLS", {}],
  ["TLS from the start", { secure: true }],
])("mail goes out over %s with a login, as text and HTML, to each address", async (_, options) => {
  await using smtp = await startSmtp(options);
  const NOTIFY_TO = '"Doe, Zoë" <zoe@example.org>, al@example.org';
  const office = postOffice({ ...smtp.env, NOTIFY_TO, NOTIFY_FROM: "" });

  expect(await office.send("1 to merge", { title: "Grüße", text: [".\n..dots"] })).toBeNull();

  expect(smtp.logins).toBe(1);
  expect(smtp.mails).toMatchObject([
    {
      secure: true,
      recipients: ["zoe@example.org", "al@example.org"],
      from: { name: "heartbeat", address: "zoe@example.org" },
      to: [{ name: "Doe, Zoë" }, { address: "al@example.org" }],
      text: expect.stringContaining("* Grüße\n  .\n  ..dots"),
      html: expect.stringContaining("Grüße"),
    },
  ]);
});

// 127.0.0.2 is this machine too, but heartbeat takes it for another.
test.each([
  ["offers no TLS", { hideSTARTTLS: true, disabledCommands: ["STARTTLS"], allowInsecureAuth: true }, /STARTTLS/],
  ["has a certificate that nobody vouches for", {}, /certificate/],
])("the password is not sent to another machine that %s", async (_, options, cause) => {
  await using smtp = await startSmtp({ host: "127.0.0.2", ...options });
  expect(await postOffice(smtp.env).send("Hello")).toMatch(cause);
  expect([smtp.logins, smtp.mails]).toEqual([0, []]);
});

test("a model's text stays text in the subject and the body, and carries no credential", async () => {
  await using smtp = await startSmtp();
  const office = postOffice({ ...smtp.env, MY_TOKEN: "open-sesame-123" });
  const text = "Hi\r\nBcc: spy@example.org\n\n<script>alert(1)</script> \x1b[2J open-\u200bsesame-123";
  const item = { title: text, facts: [text], output: text, text: [text], review: text, command: text };

  await office.send(text, { ...item, url: "javascript:alert(1)" });

  const [mail] = smtp.mails;
  expect(mail.recipients).toEqual(["owner@example.org"]);
  expect(mail.headers.map(({ key }) => key)).not.toContain("bcc");
  expect(mail.subject).toBe("heartbeat: Hi Bcc: spy@example.org <script>alert(1)</script> [secret removed]");
  expect(mail.html).not.toMatch(/<script|<a /);
  expect(mail.html + mail.text).not.toContain("sesame");
  expect(mail.html + mail.text).not.toContain("\x1b");
});

test("while the server is down mail waits, and then arrives once and in order", async () => {
  await using smtp = await startSmtp();
  const office = postOffice(smtp.env);
  smtp.down = true;
  expect(await office.send("first")).toMatch(/^Mail could not be delivered: .*Try later\.$/);
  await office.queue("second");
  expect(office.alerts()).toEqual(["mail"]);

  smtp.down = false;
  await office.deliver(5 * MINUTE);
  await office.deliver(5 * MINUTE);
  expect([subjects(smtp), office.alerts()]).toEqual([["first", "second"], []]);
});

test("a wrong password is never shown, is soon tried only hourly, and is tried at once when it is mended", async () => {
  await using smtp = await startSmtp();
  const office = postOffice({ ...smtp.env, SMTP_URL: smtp.env.SMTP_URL.replace("mail%23", "wrong%23") });
  expect(await office.send("Hello")).toEndWith("Wrong password [secret removed].");
  for (const after of [HOUR, 5 * MINUTE, 5 * MINUTE]) await office.deliver(after);
  expect(smtp.logins).toBe(2);

  await postOffice(smtp.env, office.home).deliver(HOUR + 15 * MINUTE);
  expect(subjects(smtp)).toEqual(["Hello"]);
});

test("a mail that the server rejects does not hold up the next, and the owner is told where it is", async () => {
  await using smtp = await startSmtp();
  const office = postOffice(smtp.env);
  smtp.spam = "pills";
  const { file } = await office.queue("pills");
  expect(await office.deliver()).toContain("Looks like spam");

  expect(await office.send("honest")).toBeNull();
  expect([subjects(smtp), office.alerts()]).toEqual([["honest"], []]);
  expect(lastEvents(office.store, 10).filter(({ news }) => news)).toMatchObject([{ url: file }]);
});

test.each(MISTAKES)("the alert gives the advice that fits %s", async (kind, options, mistyped, advice) => {
  await using smtp = await startSmtp(options);
  const office = postOffice({ ...smtp.env, SMTP_URL: mistyped(smtp.env.SMTP_URL) });
  await office.send("Hello");
  const [{ remedy }] = activeAlerts(office.store);
  expect(remedy).toContain(advice);
  expect(remedy.includes("password")).toBe(kind.includes("password"));
});

test.each([
  ["for good", 550, ["third"]],
  ["for now", 450, ["first", "second", "third"]],
])("one of two recipients who is refused %s is an alert, and the other gets each mail once", async (_, code, later) => {
  let refused = "al@example.org";
  await using smtp = await startSmtp({
    onRcptTo: ({ address }, _session, done) => done(address === refused ? refusing(code, "No such user") : null),
  });
  const to = (name) => subjects({ mails: smtp.mails.filter(({ recipients }) => recipients.includes(name)) });
  const office = postOffice({ ...smtp.env, NOTIFY_TO: "zoe@example.org, al@example.org" });
  await office.send("first");
  await office.send("second");
  const message = `Mail to al@example.org is refused: ${code} No such user`;
  expect(activeAlerts(office.store)).toMatchObject([{ message: `${message}.` }]);
  expect(to("zoe@example.org")).toEqual(["first", "second"]);

  refused = null;
  smtp.mails.length = 0;
  await office.send("third");
  expect([to("zoe@example.org"), to("al@example.org"), office.alerts()]).toEqual([["third"], later, []]);
});

testWith("msmtp")(
  "without SMTP_URL, msmtp delivers with its own settings, and its failures are told apart",
  async () => {
    await using smtp = await startSmtp({ authOptional: true });
    const bin = scratch();
    writeFiles(bin, {
      msmtprc: `account default\nhost 127.0.0.1\nport ${smtp.port}\nfrom pi@example.org\n`,
      msmtp: `#!/bin/sh\nexec ${Bun.which("msmtp")} -C "$(dirname "$0")/msmtprc" "$@"\n`,
    });
    const office = postOffice({ NOTIFY_TO: "owner@example.org", PATH: bin });
    Object.assign(smtp, { down: true, spam: "pills" });
    await office.queue("pills");
    expect(await office.send("honest")).toMatch(/msmtp failed: .*Try later/);

    smtp.down = false;
    expect(await office.deliver()).toBeNull();
    expect(smtp.mails).toMatchObject([
      { subject: "heartbeat: honest", from: { address: "pi@example.org" }, recipients: ["owner@example.org"] },
    ]);
  },
);

test("a user of this machine can be the recipient", async () => {
  const bin = writeFiles(scratch(), { msmtp: '#!/bin/sh\n{ echo "$@"; cat; } > "$0.got"\n' });
  await postOffice({ NOTIFY_TO: "pi", PATH: bin }).send("Hello");
  expect(readFileSync(join(bin, "msmtp.got"), "utf8")).toMatch(/^-i -- pi\n[\s\S]*^To: <pi>$/m);
});

test("without NOTIFY_TO mail is only kept", async () => {
  const office = postOffice({});
  expect(await office.send("Hello")).toBeNull();
  expect(readdirSync(join(office.home, "state/mail"))).toEqual([expect.stringMatching(/^2026-02-03T.*\.eml$/)]);
});

test.each([
  ["cycle", [["Apples"], ["Pears"], ["Plums"]]],
  ["daily", [["Apples"], ["Pears", "Plums"]]],
])("with NOTIFY_EVERY=%s, the news of three cycles in a day comes as %j", async (NOTIFY_EVERY, mails) => {
  await using story = openStory("local", { repos: {}, env: { NOTIFY_EVERY } });
  for (const text of ["Apples", "Pears", "Plums"]) {
    logEvent(story.store(), { type: "note", text, news: true });
    logEvent(story.store(), { type: "cycle", text: "Swept" });
    await story.tick(3 * HOUR);
  }
  await story.tick(DAY);
  expect((await story.mails()).map(({ text }) => text.match(/Apples|Pears|Plums/g))).toEqual(mails);
});
