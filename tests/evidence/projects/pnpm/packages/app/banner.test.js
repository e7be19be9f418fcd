import { expect, test } from "vitest";
import { banner } from "./banner.js";

test("draws the banner", () => {
  expect(banner()).toMatchSnapshot();
});
