// Runs each check in the module whose path it is given.

import assert from "node:assert";
import { load } from "./load.mjs";

const rust = await load(process.argv[2]);
const checks = Object.keys(rust).filter((name) => name.startsWith("check_"));
assert(checks.length >= 6);
for (const name of checks) {
  rust[name]();
  console.log(`${name}: passed`);
}
