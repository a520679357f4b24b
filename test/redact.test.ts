import { expect, test } from "vitest";
import { redact } from "../lib/util/redact.ts";

const token = "q7Zp+Wx2/Lk9v=Rt4&Hn8Yb3";

test.each([
  ["whole", token],
  ["cut short", `"${token.slice(0, 12)}..."`],
  ["in a URL", `/login?token=${encodeURIComponent(token)}`],
  ["in hex", Buffer.from(token).toString("hex")],
  ...["", "a", "Bearer: "].map((lead) => [`in base64 after "${lead}"`, btoa(lead + token)]),
])("a secret that is repeated %s goes, and the rest stays", (_, echo) => {
  expect(redact(`gateway.example.com refused ${echo} today`, token)).toBe(
    "gateway.example.com refused [redacted] today",
  );
});

test("a short secret goes where it stands whole, and an empty one changes nothing", () => {
  expect(redact("bad token=abc1, not abc", "abc1")).toBe("bad token=[redacted], not abc");
  expect(redact("bad token", "")).toBe("bad token");
});
