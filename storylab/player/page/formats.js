// Asks Twine's story formats for the current passage and the variables.
const FORMATS = [
  {
    passage: () => SugarCube.State.passage,
    variables: () => SugarCube.State.variables,
  },
  {
    // SugarCube 1
    passage: () => SugarCube.state.active.title,
    variables: () => SugarCube.state.active.variables,
  },
  {
    // Harlowe, whose state the player's own story script hands over
    passage: () => storylabHarlowe.passage,
    variables: () => storylabHarlowe.variables,
  },
  {
    // Chapbook
    passage: () => engine.state.get("trail").at(-1),
    variables: () => ({ ...engine.state.saveToObject(), trail: 0, config: 0 }),
  },
  {
    // Snowman
    passage: () => window.passage.name,
    variables: () => window.story.state,
  },
];
const STORY_TEXT = "#passages, tw-passage, #page article, body > #main";
const FORMAT_CONTROLS = `tw-sidebar, tw-debugger, tw-error, #backstage, #debug-bar, #ui-bar,
  #page footer, .error-view, error-handler, warning-list`;
const STORY_CONTROLS = "#story-caption, #menu-story";
const FORMAT_ERRORS = "tw-error, .error-view .error, .passage > .error";
const BROKEN_LINKS = "tw-broken-link, .link-broken";

function askFormat(question) {
  for (const format of IS_TWINE ? FORMATS : []) {
    try {
      if (typeof format.passage() === "string") return format[question]();
    } catch {
      // Another format.
    }
  }
  return null;
}

function variables() {
  const store = askFormat("variables");
  if (!store) return null;
  const plain = (_, value) => (value instanceof Map || value instanceof Set ? [...value] : value);
  const values = {};
  // Harlowe keeps earlier turns' variables in the prototype chain.
  for (const name in store) {
    if (name.startsWith("TwineScript_")) continue;
    try {
      const text = JSON.stringify(store[name], plain) ?? "";
      values[name] = text.length > 20 ? `#${hash(text)}` : text;
    } catch {
      values[name] = "circular";
    }
  }
  return values;
}

function hash(text) {
  let sum = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) sum = Math.imul(sum ^ text.charCodeAt(i), 0x01000193);
  return String(sum >>> 0);
}

function noteFormatErrors() {
  if (!IS_TWINE) return;
  for (const error of document.querySelectorAll(FORMAT_ERRORS)) {
    if (!isNew(error)) continue;
    const message = error.firstChild?.textContent || error.textContent;
    // Harlowe folds away what a script's error was.
    const detail = /Javascript error/.test(message) && error.querySelector("tw-error-explanation");
    note(heard.errors, detail ? `${message} ${detail.textContent}` : message);
  }
  for (const link of document.querySelectorAll(BROKEN_LINKS)) {
    if (isNew(link)) note(heard.errors, `The link "${link.textContent}" leads to no passage`);
  }
}

const noted = new WeakSet();
const isNew = (element) => !noted.has(element) && noted.add(element);
