// Starts the module that `src/lib.rs` was built into.

import { readFileSync } from "node:fs";

export async function load(path) {
  const text = (address, length) => new TextDecoder().decode(new Uint8Array(rust.memory.buffer, address, length));
  const fail = (address, length) => {
    throw new Error(text(address, length));
  };
  const host = { milliseconds: () => performance.now(), fail };
  const rust = (await WebAssembly.instantiate(readFileSync(path), { host })).instance.exports;
  return rust;
}
