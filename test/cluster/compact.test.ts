import { expect, test } from "vitest";
import { deduplicate, emptyManagedFields } from "../../lib/cluster/client/compact.ts";

const emptied = (text: string) => emptyManagedFields(Buffer.from(text)).toString();

test("only each item's own managedFields are emptied", () => {
  const fields = [{ fieldsV1: { 'k:{"name":"]\\"}': {}, "é}": [[]] } }, { managedFields: [1] }];
  const page = (managedFields: unknown[]) => {
    const item = {
      kind: "metadata",
      spec: { managedFields: fields, metadata: { managedFields: fields } },
      metadata: {
        name: '"managedFields":[',
        labels: { managedFields: fields },
        managedFields,
        finalizers: ["a\\"],
      },
      status: { managedFields: fields },
    };
    return JSON.stringify({ metadata: { managedFields: fields }, items: [item, { metadata: {} }, item] });
  };
  expect(emptied(page(fields))).toBe(page([]));
  const whole = page(fields);
  for (let end = 0; end < whole.length; end++)
    expect(() => JSON.parse(emptied(whole.slice(0, end)))).toThrow();
});

test("deduplicate changes neither a value nor its model", () => {
  const texts = [
    ...[
      "null",
      "0",
      '"0"',
      "[]",
      "{}",
      "[1]",
      '{"0":1}',
      "[1,2]",
      '{"a":1,"b":2}',
      '{"b":2,"a":1}',
      '{"a":1}',
    ],
    ...['{"a":null}', '{"a":{"b":[]}}', '{"a":{"b":{}}}', '{"__proto__":{}}', '{"__proto__":{"a":1}}'],
  ];
  for (const text of texts) {
    for (const other of texts) {
      const model = JSON.parse(other);
      const value = deduplicate(JSON.parse(text), model);
      expect([JSON.stringify(value), JSON.stringify(model)]).toEqual([text, other]);
      expect(value === model).toBe(text === other);
    }
  }
});

test("the equal parts of unequal objects are shared, however deep the others", () => {
  const deep = `${"[".repeat(9000)}${"]".repeat(9000)}`;
  const model = JSON.parse(`{"name":"a","spec":{"ports":[80]},"deep":${deep}}`);
  const value = deduplicate(JSON.parse(`{"extra":1,"name":"b","spec":{"ports":[80]},"deep":${deep}}`), model);
  expect(value.spec).toBe(model.spec);
  expect(value.name).toBe("b");
});
