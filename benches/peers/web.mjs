// node web.mjs MODEL.onnx INPUTS OUTPUTS [checks.wasm]: the microseconds of one prediction in WebAssembly, by
// onnxruntime-web or, given our module, by ravine. Ours includes copying the case in and the answer out.

import assert from "node:assert";
import { readFileSync } from "node:fs";
import * as ort from "onnxruntime-web";
import { load } from "./load.mjs";

// The method of timing.rs, for longer, since the code is compiled as it runs.
async function bestTime(repeat) {
  let [begun, count, best] = [performance.now(), 1, Infinity];
  while (performance.now() - begun < 1500) {
    const start = performance.now();
    await repeat(count);
    const took = performance.now() - start;
    if (took < 5) count *= 2;
    else best = Math.min(best, (1000 * took) / count);
  }
  return best;
}

const [model, inputs, outputs] = [readFileSync(process.argv[2]), Number(process.argv[3]), Number(process.argv[4])];
const input = Float32Array.from({ length: inputs }, (_, at) => 0.1 + (at % 9) / 10);
ort.env.wasm.numThreads = 1;
const session = await ort.InferenceSession.create(model);
const feed = { [session.inputNames[0]]: new ort.Tensor(input, [1, inputs]) };

if (process.argv[5]) {
  const rust = await load(process.argv[5]);
  const room = rust.room(model.length);
  new Uint8Array(rust.memory.buffer, room).set(model);
  const address = rust.load();
  rust.predict();
  const memory = new Float32Array(rust.memory.buffer, address, inputs + outputs);
  const predict = () => (memory.set(input), rust.predict(), memory.slice(inputs));
  const theirs = (await session.run(feed))[session.outputNames[0]].data;
  assert(predict().every((ours, at) => Math.abs(ours - theirs[at]) < 1e-5));
  console.log(await bestTime((count) => { while (count--) predict(); }));
} else {
  console.log(await bestTime(async (count) => { while (count--) await session.run(feed); }));
}
