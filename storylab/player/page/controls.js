// Finds what a player could do now, and does it.
const MAX_OPTIONS = 100;
const CLICKS = [
  "click",
  "mousedown",
  "mouseup",
  "pointerdown",
  "pointerup",
  "touchstart",
  "dblclick",
];
const KEYS = ["keydown", "keyup", "keypress"];
const CLICKABLE = `a, area, button, summary, input, select, textarea, [role=button], [role=link],
  [data-passage]:not(.passage), tw-link, .enchantment-link, .enchantment-mouseover, .enchantment-mouseout,
  .enchantment-dblclick, .enchantment-clickblock`;
const TYPED =
  "textarea, input:not([type=button],[type=submit],[type=reset],[type=image],[type=checkbox],[type=radio])";
const NEVER =
  ":disabled, [inert] *, [readonly], [download], [type=file], [type=color], [type=range], [type=radio]:checked";
const KEY_CODES = {
  ArrowLeft: 37,
  ArrowUp: 38,
  ArrowRight: 39,
  ArrowDown: 40,
  Space: 32,
  Enter: 13,
  Escape: 27,
};

const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();
const isShown = (element) =>
  element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
const canvases = () => [...document.querySelectorAll("canvas")].filter(isShown);

function isReachable(element) {
  if (element.localName === "area") return true;
  const boxes = [...element.getClientRects()].filter((box) => box.width && box.height);
  if (!boxes.length || !isShown(element)) return false;
  return boxes.some((box) => {
    const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
    const top = document.elementFromPoint(x, y);
    if (!top || element.contains(top) || top.contains(element)) return true;
    // What is covered by a dialog is out of reach, but not what is scrolled out of its box.
    return top.closest("label")?.control === element || isScrolledAway(element, x, y);
  });
}

function isScrolledAway(element, x, y) {
  for (let box = element.parentElement; box; box = box.parentElement) {
    const { left, right, top, bottom } = box.getBoundingClientRect();
    const isOutside = x < left || x > right || y < top || y > bottom;
    if (isOutside && /auto|scroll/.test(getComputedStyle(box).overflow)) return true;
  }
  return false;
}

function isControl(element) {
  if (element.matches(CLICKABLE) || listens(element, CLICKS)) return true;
  const points = (each) => getComputedStyle(each).cursor === "pointer";
  return points(element) && !points(element.parentElement);
}

function isForeign(element) {
  const link = element.closest("a[href]");
  if (link && /^(https?|mailto|tel):/.test(link.href) && link.origin !== location.origin)
    return true;
  return IS_TWINE && element.closest(FORMAT_CONTROLS) && !element.closest(STORY_CONTROLS);
}

// A listener on a container serves the controls inside it, as do a story format's on its page.
function controls() {
  const all = [...document.querySelectorAll("body *, tw-story *")].filter(
    (element) => element.localName !== "canvas" && isControl(element),
  );
  const containers = new Set();
  for (const element of [...all, ...document.querySelectorAll(`canvas, ${STORY_TEXT}`)]) {
    for (let outer = element; (outer = outer.parentElement);) containers.add(outer);
  }
  return all.filter(
    (element) =>
      (element.matches("a, button, tw-link") || !containers.has(element)) &&
      !element.parentElement.closest("a, button, tw-link, select") &&
      !element.matches(IS_TWINE ? `${NEVER}, ${STORY_TEXT}, ${BROKEN_LINKS}` : NEVER) &&
      !isForeign(element) &&
      isReachable(element),
  );
}

function labelOf(element) {
  const names = [
    element.labels?.[0]?.innerText,
    element.matches("select, textarea") ? "" : (element.innerText ?? element.textContent),
    element.matches(TYPED) ? element.placeholder : element.matches("input") && element.value,
    element.ariaLabel,
    element.title,
    element.alt,
    element.querySelector("img")?.alt,
    element.id,
  ];
  return (
    names
      .map((name) => tidy(name || ""))
      .find(Boolean)
      ?.slice(0, 200) ?? `(${element.localName})`
  );
}

function optionsOf(element, words) {
  const label = labelOf(element);
  if (element.matches(TYPED)) {
    const answers = element.type === "number" ? words.filter(Number).concat("1") : [NAME, ...words];
    return answers.map((word) => guess(`type "${word}" in ${label}`, () => type(element, word)));
  }
  if (element.localName === "select") {
    return [...element.options]
      .filter((option) => !option.selected && !option.disabled)
      .map((option) => choice(`select ${tidy(option.text)}`, () => fill(element, option.value)));
  }
  return [choice(label, () => click(element))];
}

const choice = (label, act) => ({ label, act, is_choice: true });
const guess = (label, act) => ({ label, act, is_choice: false });

function canvasOptions(canvas) {
  if (
    ![canvas, canvas.parentElement, document.body, document, window].some((t) => listens(t, CLICKS))
  ) {
    return [];
  }
  const box = canvas.getBoundingClientRect();
  const at = (across, down) => () => clickAt(box.x + box.width * across, box.y + box.height * down);
  const options = [...(drawn.get(canvas)?.values() ?? [])].map(({ text, point }) =>
    guess(`click "${tidy(text)}"`, at(point.x / canvas.width, point.y / canvas.height)),
  );
  ["top", "middle", "bottom"].forEach((row, down) =>
    ["left", "centre", "right"].forEach((column, across) =>
      options.push(guess(`click ${row} ${column}`, at((across + 0.5) / 3, (down + 0.5) / 3))),
    ),
  );
  return options;
}

function findOptions({ keys, words }) {
  const options = controls().flatMap((element) => optionsOf(element, words));
  const pages = [window, document, document.body, ...canvases()];
  if (pages.some((target) => listens(target, KEYS))) {
    const fallback = IS_TWINE || options.length ? [] : Object.keys(KEY_CODES);
    options.push(
      ...(keys.length ? keys : fallback).map((key) => guess(`press ${key}`, () => press(key))),
    );
  }
  if (!IS_TWINE) options.push(...canvases().flatMap(canvasOptions));
  return options.slice(0, MAX_OPTIONS);
}

// For "click anywhere to go on", offered only when there is nothing else.
function pageOptions() {
  const isHeard = !IS_TWINE && [window, document, document.body].some((t) => listens(t, CLICKS));
  return isHeard ? [guess("click the page", () => clickAt(innerWidth / 2, innerHeight / 2))] : [];
}

function click(element) {
  const box = element.getBoundingClientRect();
  pointAt(element, box.x + box.width / 2, box.y + box.height / 2);
}

function clickAt(x, y) {
  pointAt(document.elementFromPoint(x, y) ?? document.documentElement, x, y);
}

function pointAt(element, clientX, clientY) {
  const details = {
    bubbles: true,
    cancelable: true,
    composed: true,
    view: window,
    clientX,
    clientY,
  };
  const types = [
    "mouseover",
    "mouseenter",
    "mousemove",
    "pointerdown",
    "mousedown",
    "pointerup",
    "mouseup",
    "click",
  ];
  if (listens(element, ["dblclick"]) || element.matches(".enchantment-dblclick"))
    types.push("dblclick");
  if (element.matches(".enchantment-mouseout")) types.push("mouseout");
  if (listens(element, ["touchstart"]) && !listens(element, ["click"])) types.push("touchstart");
  for (const name of types) {
    const Kind = name.startsWith("pointer") ? PointerEvent : MouseEvent;
    element.dispatchEvent(new Kind(name, { ...details, isPrimary: true, pointerType: "mouse" }));
  }
}

function fill(element, value) {
  // Through the prototype, because frameworks such as React watch the element's own setter.
  Reflect.set(Object.getPrototypeOf(element), "value", value, element);
  for (const name of ["input", "change"]) element.dispatchEvent(new Event(name, { bubbles: true }));
}

function type(element, word) {
  fill(element, word);
  const isUnhandled = sendKey(element, "keydown", "Enter") && sendKey(element, "keypress", "Enter");
  sendKey(element, "keyup", "Enter");
  if (isUnhandled && element.form?.isConnected) element.form.requestSubmit();
}

// The key stays down for some frames, because game loops poll it.
function press(key) {
  const target = canvases().find((canvas) => listens(canvas, KEYS)) ?? document.body;
  sendKey(target, "keydown", key);
  sendKey(target, "keypress", key);
  setTimeout(() => sendKey(target, "keyup", key), 250);
}

function sendKey(target, kind, name) {
  const upper = name.toUpperCase();
  const keyCode = KEY_CODES[name] ?? upper.charCodeAt(0);
  const code = name.length > 1 ? name : (/\d/.test(name) ? "Digit" : "Key") + upper;
  const key = name === "Space" ? " " : name;
  const details = { key, code, keyCode, which: keyCode, bubbles: true, cancelable: true };
  return target.dispatchEvent(new KeyboardEvent(kind, details));
}

function freeMove(action) {
  const [, kind, rest] = action.match(/^(\w+):(.*)/s);
  if (kind === "click") clickAt(...rest.split(",").map(Number));
  if (kind === "key") press(rest);
  const field = kind === "type" && controls().find((element) => element.matches(TYPED));
  if (field) type(field, rest);
}
