// The page's half of the playground: it reads the controls, and calls the Rust in `src/lib.rs`.

const [task, stepSize, momentum, play, step, again, status] = ["task", "step-size", "momentum", "play", "step", "again", "status"]
  .map((id) => document.getElementById(id));
const figures = document.querySelectorAll(".figure");

function show(place, address, length) {
  const text = new TextDecoder().decode(new Uint8Array(rust.memory.buffer, address, length));
  if (place < figures.length) figures[place].innerHTML = text;
  else status.textContent = text;
}

const rust = (await WebAssembly.instantiateStreaming(fetch("playground.wasm"), { page: { show } })).instance.exports;
let seed = 1;
let frame = null;

// The slider for ε moves its logarithm.
const settings = () => [Number((10 ** stepSize.value).toPrecision(2)), Number(momentum.value)];

function pause() {
  cancelAnimationFrame(frame);
  frame = null;
  play.textContent = "Learn";
}

function learn(epochs) {
  [stepSize.nextElementSibling.value, momentum.nextElementSibling.value] = settings();
  const goesOn = rust.learn(epochs, ...settings());
  play.disabled = step.disabled = !goesOn;
  if (!goesOn) pause();
  return goesOn;
}

function run() {
  play.textContent = "Pause";
  if (learn(2)) frame = requestAnimationFrame(run);
}

function restart() {
  pause();
  rust.start(task.selectedIndex, seed);
  learn(0);
}

play.onclick = () => (frame === null ? run() : pause());
step.onclick = () => (pause(), learn(1));
again.onclick = task.onchange = restart;
document.getElementById("fresh").onclick = () => (seed++, restart());
stepSize.oninput = momentum.oninput = () => learn(0);
restart();
