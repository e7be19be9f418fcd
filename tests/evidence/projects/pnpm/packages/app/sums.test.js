import { add, double } from "calc";
import { expect, test } from "vitest";

test("adds", () => {
  expect(add(2, 3)).toBe(5);
});

test("doubles", () => {
  expect(double(4)).toBe(8);
});
