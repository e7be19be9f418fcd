import { expect, test } from "vitest";
import { footer } from "./banner.js";

test("draws the footer", () => {
  expect(footer()).toMatchSnapshot();
});
