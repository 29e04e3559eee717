// Watches what the work does: its errors, dialogs, listeners, loads and words drawn on a canvas.
const MAX_NOTES = 20;
const MAX_DIALOGS = 100;
const heard = { errors: new Set(), refused: new Set(), dialogs: [] };
const note = (set, text) => set.size < MAX_NOTES && set.add(String(text).slice(0, 500));

function after(owner, name, watch) {
  owner[name] = new Proxy(owner[name], {
    apply(original, self, args) {
      const result = Reflect.apply(original, self, args);
      watch(self ?? window, args, result);
      return result;
    },
  });
}

addEventListener("error", (event) => {
  if (event.message && !event.message.startsWith("ResizeObserver")) {
    note(heard.errors, event.message.replace(/^Uncaught /, ""));
  }
});
addEventListener("unhandledrejection", ({ reason }) => {
  // Sound, full screen and the clipboard fail for want of a person, not through the work's fault.
  const isOurs = /^(NotAllowed|NotSupported|Abort)Error$/.test(reason?.name);
  if (!isOurs && !/permissions check|fullscreen/i.test(reason?.message)) note(heard.errors, reason);
});
addEventListener("securitypolicyviolation", (event) => note(heard.refused, event.blockedURI));

// Each message would cross to the player's process.
for (const name in console) if (typeof console[name] === "function") console[name] = () => {};
window.print = () => {};
window.open = (address) => (note(heard.refused, address), null);
for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection"]) delete window[name];

let isLeaving = false;
window.navigation?.addEventListener("navigate", (event) => {
  if (event.destination.sameDocument) return;
  if (event.downloadRequest === null && new URL(event.destination.url).origin === location.origin) {
    isLeaving = true;
  } else {
    note(heard.refused, event.destination.url);
    event.preventDefault();
  }
});

function dialog(message) {
  if (heard.dialogs.length >= MAX_DIALOGS) throw new Error(`Over ${MAX_DIALOGS} dialogs in a row`);
  // Story formats apologise for a script's error, which is already noted.
  if (!/^(Sorry to interrupt|Apologies!|An error has occurred)/.test(message)) {
    heard.dialogs.push(String(message ?? ""));
  }
}
window.alert = dialog;
window.confirm = (message) => (dialog(message), true);
window.prompt = (message, suggestion) => {
  dialog(message);
  const offered = [...String(message).matchAll(/\b\d\b|(?<=["'(/])\w+(?=["')/])/g)].flat();
  return suggestion || (offered[Math.floor(Math.random() * offered.length)] ?? NAME);
};

const listened = new WeakMap();
const listenedAnywhere = new Set();
after(EventTarget.prototype, "addEventListener", (target, [type]) => {
  listened.set(target, (listened.get(target) ?? new Set()).add(type));
  listenedAnywhere.add(type);
});
const listens = (target, types) =>
  types.some((type) => target?.[`on${type}`] || listened.get(target)?.has(type));

// Loads take real time, so virtual time stands still until they are done.
const loads = new Set();
function awaitLoad(promise) {
  const load = Promise.resolve(promise)
    .catch(() => {})
    .then(() => loads.delete(load));
  loads.add(load);
}
const firstOf = (target, types) =>
  new Promise((done) => types.forEach((type) => target.addEventListener(type, done)));
for (const [owner, ...names] of [
  [window, "fetch", "createImageBitmap"],
  [Response.prototype, "json", "text", "arrayBuffer", "blob"],
  [BaseAudioContext.prototype, "decodeAudioData"],
]) {
  for (const name of names) after(owner, name, (_, __, result) => awaitLoad(result));
}
after(XMLHttpRequest.prototype, "send", (request) => {
  if (request.readyState !== request.DONE) awaitLoad(firstOf(request, ["loadend"]));
});
const imageSource = Object.getOwnPropertyDescriptor(HTMLImageElement.prototype, "src");
after(imageSource, "set", (image) => {
  if (image.loading !== "lazy") awaitLoad(firstOf(image, ["load", "error"]));
});
Object.defineProperty(HTMLImageElement.prototype, "src", imageSource);

// A view transition would change the page some real frames later.
Document.prototype.startViewTransition = (update) => {
  const done = Promise.resolve().then(update?.update ?? update);
  awaitLoad(done);
  return { ready: done, finished: done, updateCallbackDone: done, skipTransition() {} };
};

let hasChanged = true;
new MutationObserver((changes) => {
  hasChanged = true;
  if (document.readyState !== "complete") return;
  for (const node of changes.flatMap((change) => [...change.addedNodes])) {
    if (node.localName === "script" && node.src) awaitLoad(firstOf(node, ["load", "error"]));
  }
}).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });

// For each canvas, the words last drawn at each place since it was wiped.
const drawn = new WeakMap();
for (const name of ["fillText", "strokeText"]) {
  after(CanvasRenderingContext2D.prototype, name, (pen, [text, x, y]) => {
    const words = drawn.get(pen.canvas) ?? new Map();
    const shift = { center: 0, right: -4, end: -4 }[pen.textAlign] ?? 4;
    const point = pen.getTransform().transformPoint({ x: x + shift, y: y - 2 });
    if (words.size < 200) words.set(`${x},${y}`, { text: String(text), point });
    drawn.set(pen.canvas, words);
    hasChanged = true;
  });
}
for (const name of ["clearRect", "fillRect", "drawImage"]) {
  after(CanvasRenderingContext2D.prototype, name, ({ canvas }, args) => {
    const { width, height } =
      args.length === 3 ? args[0] : { width: args.at(-2), height: args.at(-1) };
    if (width >= canvas.width * 0.9 && height >= canvas.height * 0.9) drawn.delete(canvas);
  });
}
