// One step: act, let virtual time pass until the page is at rest, and report what it shows.
const QUIET = 600; // virtual ms without a change, after which the page is at rest
const GLANCE = 200;
const MAX_BUSY = 30_000;
const MAX_WAIT = 3_600_000;
const MAX_TIMERS = 10_000;
const MAX_CANVAS_TIMERS = 600;
const MAX_REAL_WAIT = 4_000; // real ms: a slow page must not look like an endless loop
const MAX_LINES = 1_000;
const realNow = Performance.prototype.now.bind(performance);
const masked = (text) => text.replace(/\d+/g, "#");
let offered = [];

const channel = new MessageChannel();
const nextTask = () =>
  new Promise((done) => {
    channel.port1.onmessage = done;
    channel.port2.postMessage(0);
  });

async function finishLoading() {
  await nextTask();
  while (loads.size) {
    let isLate = false;
    const late = new Promise((done) => realTimeout(done, MAX_REAL_WAIT)).then(
      () => (isLate = true),
    );
    await Promise.race([Promise.all(loads), late]);
    if (isLate) loads.clear();
    await nextTask();
  }
}

async function finishAnimations() {
  const running = document
    .getAnimations()
    .filter(
      ({ playState, playbackRate, effect }) =>
        playState === "running" && playbackRate && isFinite(effect?.getComputedTiming().endTime),
    );
  running.forEach((animation) => animation.finish());
  // Their events come with the next real frame.
  const events = ["animationend", "transitionend"];
  const isHeard = ({ effect }) =>
    listens(effect.target, events) ||
    (!IS_TWINE && events.some((type) => listenedAnywhere.has(type)));
  if (running.some(isHeard)) await new Promise(realFrame);
}

function screenLines() {
  const parts = IS_TWINE ? [...document.querySelectorAll(`${STORY_TEXT}, #ui-dialog.open`)] : [];
  const roots = parts.length ? parts : [document.body ?? document.documentElement];
  const unread = IS_TWINE ? document.querySelectorAll("tw-sidebar, tw-open-button") : [];
  unread.forEach((element) => element.remove());
  const words = canvases().flatMap((canvas) => [...(drawn.get(canvas)?.values() ?? [])]);
  const lines = roots.flatMap((root) => (root.innerText ?? "").split("\n"));
  return [...lines, ...words.map(({ text }) => text)]
    .map((line) => tidy(line).slice(0, 5_000))
    .filter(Boolean)
    .slice(-MAX_LINES);
}

// Keeps what comes and goes on the screen during one step.
class Watch {
  constructor(hints) {
    this.hints = hints;
    this.route = [];
    this.passed = new Map();
    this.lines = [];
    this.options = [];
    this.timersLeft = canvases().length ? MAX_CANVAS_TIMERS : MAX_TIMERS;
    this.deadline = realNow() + MAX_REAL_WAIT;
    this.passage = askFormat("passage");
    hasChanged = true;
  }

  notePassage() {
    const passage = askFormat("passage");
    if (passage && passage !== this.passage) this.route.push(passage);
    this.passage = passage;
  }

  // Whether anything but numbers has changed. A countdown alone is no reason to stop waiting.
  async glance() {
    this.notePassage();
    if (!hasChanged) return false;
    await finishAnimations();
    noteFormatErrors();
    const earlier = this.lines;
    this.lines = screenLines();
    this.options = findOptions(this.hints);
    hasChanged = false;
    for (const line of earlier) {
      const isKept = this.lines.some((later) => later.startsWith(line.slice(0, -1)));
      if (!isKept && this.passed.size < MAX_LINES) this.passed.set(masked(line), line);
    }
    const before = this.gist;
    this.gist = this.passage + masked(this.lines.join() + this.options.map((o) => o.label).join());
    return this.gist !== before;
  }

  get canWait() {
    return timers.size > 0 && this.timersLeft > 0 && !isLeaving && realNow() < this.deadline;
  }

  async pass(span) {
    const until = now + span;
    while (this.canWait) {
      const next = nextTimer();
      if (next[1].due > until) break;
      fire(next);
      this.timersLeft--;
      await (next[1].isFrame ? null : nextTask());
      this.notePassage();
    }
    if (this.canWait || !timers.size) now = Math.max(now, until);
    await finishLoading();
  }

  async settle() {
    const began = now;
    await finishLoading();
    await this.glance();
    for (let changed = now; this.canWait && now - changed < QUIET && now - began < MAX_BUSY;) {
      await this.pass(GLANCE);
      if (await this.glance()) changed = now;
    }
  }

  async waitFor(isDone) {
    const began = now;
    for (let changed = now; this.canWait && now - began < MAX_WAIT;) {
      // The longer nothing happens, the rarer the glances.
      const span = Math.max(GLANCE, (now - changed) / 8, nextTimer()[1].due - now);
      await this.pass(Math.min(MAX_WAIT, span));
      if (await this.glance()) {
        await this.settle();
        changed = now;
        if (isDone()) return;
      }
    }
  }
}

function picture() {
  const thumb = new OffscreenCanvas(48, 48).getContext("2d", { willReadFrequently: true });
  for (const canvas of canvases())
    if (canvas.width && canvas.height) thumb.drawImage(canvas, 0, 0, 48, 48);
  return hash(thumb.getImageData(0, 0, 48, 48).data.join());
}

async function step({ action, hints }) {
  const watch = new Watch(hints);
  const chosen = typeof action === "number" ? offered[action] : null;
  isLeaving = false;
  if (action === "wait" || (chosen && !chosen.act)) {
    await watch.glance();
    await watch.waitFor(() => true);
  } else {
    if (chosen) chosen.act();
    else if (action) freeMove(action);
    watch.notePassage();
    await watch.settle();
  }
  if (!watch.options.length) await watch.waitFor(() => watch.options.length);
  offered = watch.options.length ? watch.options : pageOptions();
  // With no options, the timers were waited out just now, unless real time ran short.
  const isWaitedOut = !watch.options.length && realNow() < watch.deadline;
  if (timers.size && hints.has_timers && !isWaitedOut) offered = [...offered, guess("wait", null)];
  const current = new Set(watch.lines.map(masked));
  const report = {
    route: [
      ...watch.route.slice(-50),
      ...(watch.route.length || !watch.passage ? [] : [watch.passage]),
    ],
    lines: watch.lines,
    passed: [
      ...heard.dialogs,
      ...[...watch.passed].filter(([key]) => !current.has(key)).map(([, line]) => line),
    ],
    options: offered.map(({ label, is_choice }) => ({ label, is_choice })),
    variables: variables(),
    errors: [...heard.errors],
    refused: [...heard.refused],
    picture: canvases().length ? picture() : "",
    is_leaving: isLeaving,
  };
  heard.errors.clear();
  heard.refused.clear();
  heard.dialogs.length = 0;
  return JSON.stringify(report).slice(0, 5_000_000);
}

Object.defineProperty(window, "storylabStep", { value: step });
Object.defineProperty(window, "storylabLeave", {
  value: () => new Promise((done) => realTimeout(done, isLeaving ? MAX_REAL_WAIT : 0)),
});
