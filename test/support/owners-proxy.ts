import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { scratch } from "./scratch.ts";

/**
 * A proxy on loopback that wants a login. Whatever host it is asked for, it leads to `port` on loopback, so a test can
 * use any name. `asked` holds the method and target of each request that it let through.
 */
export async function startOwnersProxy(port) {
  const asked = [];
  const login = `Proxy-Authorization: Basic ${btoa("pat:p@ss word")}\r\n`;
  const server = createServer((client) => {
    client
      .on("error", () => {})
      .once("data", (first) => {
        const [method, target] = `${first}`.split(" ");
        if (!`${first}`.toLowerCase().includes(login.toLowerCase())) return client.end("HTTP/1.1 407 Log in\r\n\r\n");
        asked.push(`${method} ${target}`);
        const far = connect(port, "127.0.0.1").on("error", () => client.destroy());
        if (method === "CONNECT") client.write("HTTP/1.1 200 OK\r\n\r\n");
        else far.write(first);
        client.pipe(far).pipe(client);
      });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://pat:p%40ss%20word@127.0.0.1:${server.address().port}`;
  return { asked, url, settings: { HTTPS_PROXY: url, NO_PROXY: [] }, [Symbol.dispose]: () => server.close() };
}

/** A server's `tls` for these names, and the file of the made-up authority behind it. It needs openssl. */
export function certify(...names) {
  const cwd = scratch();
  const make = (name, ...more) =>
    execFileSync(
      "openssl",
      [
        ...["req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-subj", `/CN=${name}`],
        ...["-keyout", `${name}.key`, "-out", `${name}.pem`, ...more],
      ],
      { cwd, stdio: "pipe" },
    );
  make("authority");
  make(
    "server",
    ...["-CA", "authority.pem", "-CAkey", "authority.key", "-addext", "basicConstraints=CA:FALSE"],
    ...["-addext", `subjectAltName=${names.map((name) => `DNS:${name}`).join()}`],
  );
  const [cert, key] = ["pem", "key"].map((ending) => readFileSync(join(cwd, `server.${ending}`), "utf8"));
  return { tls: { cert, key }, authority: join(cwd, "authority.pem") };
}
