// Virtual time and seeded chance: timers fire only when the player lets time pass.
const FRAME = 1000 / 60;
const realTimeout = window.setTimeout.bind(window);
const realFrame = window.requestAnimationFrame.bind(window);
const timers = new Map();
let now = 0;
let lastTimer = 0;

function schedule(callback, due, extras) {
  const run = typeof callback === "function" ? callback : () => (0, eval)(String(callback));
  timers.set(++lastTimer, { run, due, args: [], ...extras });
  return lastTimer;
}

// Browsers clamp nested timers to 4 ms, which also keeps a chain of them from stopping time.
const delayOf = (delay) => Math.max(4, Number(delay) || 0);
window.setTimeout = (callback, delay, ...args) =>
  schedule(callback, now + delayOf(delay), { args });
window.setInterval = (callback, delay, ...args) =>
  schedule(callback, now + delayOf(delay), { args, every: delayOf(delay) });
window.requestAnimationFrame = window.webkitRequestAnimationFrame = (callback) => {
  const due = (Math.floor(now / FRAME + 1e-6) + 1) * FRAME;
  return schedule(callback, due, { args: [due], isFrame: true });
};
window.requestIdleCallback = (callback) =>
  schedule(callback, now + 4, { args: [{ didTimeout: false, timeRemaining: () => 10 }] });
for (const name of [
  "clearTimeout",
  "clearInterval",
  "cancelAnimationFrame",
  "cancelIdleCallback",
]) {
  window[name] = (id) => void timers.delete(Number(id));
}

function nextTimer() {
  let next = null;
  for (const entry of timers) if (!next || entry[1].due < next[1].due) next = entry;
  return next;
}

function fire([id, timer]) {
  now = Math.max(now, timer.due);
  if (timer.every) timer.due = now + timer.every;
  else timers.delete(id);
  try {
    timer.run.apply(window, timer.args);
  } catch (error) {
    reportError(error);
  }
}

// Time creeps with every 100 readings, so that a loop which watches the clock comes to an end.
let readings = 0;
performance.now = () => (++readings % 100 ? now : (now += 0.1));
const today = () => Math.floor(Date.UTC(2024, 0, 1, 12) + performance.now());
Date.now = today;
window.Date = new Proxy(Date, {
  construct: (Real, args, target) =>
    Reflect.construct(Real, args.length ? args : [today()], target),
  apply: (Real) => new Real(today()).toString(),
});

// Mulberry32.
let chance = SEED;
Math.random = () => {
  chance = (chance + 0x6d2b79f5) | 0;
  let mixed = Math.imul(chance ^ (chance >>> 15), 1 | chance);
  mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
  return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
};
crypto.getRandomValues = (array) => {
  const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
  bytes.forEach((_, index) => (bytes[index] = Math.random() * 256));
  return array;
};
