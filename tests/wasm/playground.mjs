// Serves the playground by its own command, and uses it in Chromium. It takes a folder for screenshots.

import assert from "node:assert";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const serve = fileURLToPath(new URL("../../examples/playground/serve", import.meta.url));
const server = spawn(serve, ["0"], { stdio: ["ignore", "pipe", "inherit"] });
const [greeting] = await Promise.race([once(server.stdout, "data"), once(server, "exit")]);
let browser;
try {
  const address = String(greeting).match(/http:[^)]+/)[0];
  const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  browser = await chromium.launch({ executablePath, args: ["--disable-quic", "--disable-sync"] });
  const page = await browser.newPage({ viewport: { width: 1280, height: 820 } });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error));
  page.on("request", (request) => request.url().startsWith(address) || faults.push(request.url()));
  await page.goto(address);

  const epochsToSolve = async (momentum) => {
    await page.click("#again");
    await page.fill("#momentum", momentum);
    await page.click("#play");
    await page.waitForSelector("#status:has-text('Solved')", { timeout: 120_000 });
    return Number((await page.textContent("#status")).match(/\d+/)[0]);
  };
  await page.waitForSelector("#status:has-text('Epoch 0')");
  const figures = () => page.locator(".figure svg").evaluateAll((all) => all.map((svg) => svg.innerHTML));
  const before = await figures();
  assert.equal(before.length, 3);
  await page.click("#step");
  (await figures()).forEach((figure, place) => assert.notEqual(figure, before[place]));

  const [without, withMomentum] = [await epochsToSolve("0"), await epochsToSolve("0.9")];
  assert(2 * withMomentum < without, `${withMomentum} epochs with momentum, and ${without} without`);
  await page.screenshot({ path: `${process.argv[2]}/wide.png` });

  // The wildest settings on each task, on a narrow screen.
  await page.setViewportSize({ width: 390, height: 800 });
  for (const index of [0, 1, 2]) {
    await page.selectOption("#task", { index });
    await page.click("#fresh");
    await page.fill("#step-size", "1");
    await page.fill("#momentum", "0.99");
    await page.click("#play");
    await page.waitForFunction(() => /Solved|[3-9]\d,|\d{3},/.test(document.getElementById("status").textContent));
  }
  assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  await page.screenshot({ path: `${process.argv[2]}/narrow.png`, fullPage: true });
  assert.deepEqual(faults, []);
  console.log(`The playground learns in ${withMomentum} epochs with momentum, and ${without} without.`);
} finally {
  await browser?.close();
  server.kill();
}
