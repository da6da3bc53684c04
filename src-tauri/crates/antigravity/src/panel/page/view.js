// The parts of the panel, and which of them belong to the latest turn.
/* exported look, inLatestTurn, isCurrent, progressOf, sendButton, draftOf, placeOf, pageLoad,
   keyOfPlace, buttonsOfProject */

/** @param {boolean} wholePage the page is the panel, and not an editor that holds one */
function findRoot(wholePage) {
  const framed = /** @type {HTMLIFrameElement | null} */ (document.querySelector(css.frame));
  const side = document.querySelector(css.sidePanel);
  if (framed?.contentDocument?.body?.querySelector(`${css.conversation}, ${css.editor}`)) {
    return { layout: /** @type {const} */ ("frame"), root: framed.contentDocument.body };
  }
  if (side) return { layout: /** @type {const} */ ("side"), root: side };
  if (wholePage && document.querySelector(css.hallmark)) {
    return { layout: /** @type {const} */ ("page"), root: document.body };
  }
  // The side panel's class is the likeliest part to be renamed.
  const conversation = document.querySelector(css.conversation);
  let root = document.querySelector(css.hallmark);
  while (root && !root.contains(conversation)) root = root.parentElement;
  return root && { layout: /** @type {const} */ ("side"), root };
}

/** @param {boolean} wholePage @returns {View | null} */
function look(wholePage) {
  const found = findRoot(wholePage);
  if (!found) return wholePage ? lookForNotice() : null;
  const { root } = found;
  const conversation = root.querySelector(css.conversation);
  const log = conversation?.querySelector(css.log) ?? null;
  const history = log ?? conversation;
  const outermost = (/** @type {string} */ selector) =>
    all(history, selector).filter(
      (element) => !element.parentElement?.closest(`${css.answer}, ${css.userMessage}`),
    );

  const messages = outermost(css.userMessage).filter(
    (message) => message.hasAttribute("data-testid") || message.querySelector(css.userText),
  );
  const marks = [messages.at(-1), all(history, css.unloaded).at(-1)].filter((mark) => !!mark);
  const turnStart = marks.find((mark) => !marks.some((other) => follows(other, mark))) ?? null;

  // A comment box or an old message being edited is a Lexical editor too.
  const editors = all(root, css.editor).filter((editor) => !editor.closest(css.userMessage));
  const editor =
    editors.find((one) => one.closest(`${css.composer}, ${css.composerInput}`)) ?? editors.at(-1);
  const working =
    root.querySelector(`${css.stop}, ${css.queue}`) ?? conversation?.querySelector(css.working);

  /** @type {View} */
  const view = {
    ...found,
    conversation,
    log,
    editor: editor ?? null,
    messages,
    turnStart,
    answers: [],
    thoughts: [],
    working: !!working,
  };
  for (const text of outermost(css.answer)) {
    if (!inLatestTurn(text, view)) continue;
    (isThinking(text, history) ? view.thoughts : view.answers).push(text);
  }
  return view;
}

/** The notice of a suspension can take the place of the whole chat. @returns {View | null} */
function lookForNotice() {
  const root = document.querySelector("body");
  if (!root) return null;
  /** @type {View} */
  const view = {
    layout: "page",
    root,
    conversation: null,
    log: null,
    editor: null,
    messages: [],
    turnStart: null,
    answers: [],
    thoughts: [],
    working: false,
  };
  return suspensionOf(view) ? view : null;
}

/** @param {Element} answer @param {Element | null} history */
function isThinking(answer, history) {
  const thinking = answer.closest(css.thinking);
  return !!thinking && thinking !== history && !!history?.contains(thinking);
}

/** @param {Element} element @param {View} view */
function inLatestTurn(element, view) {
  if (!(view.log ?? view.conversation)?.contains(element)) return false;
  const turn = element.closest("[data-turn-content]");
  if (turn && !turn.matches(css.latestTurn)) return false;
  return !view.turnStart || follows(element, view.turnStart);
}

/** In the latest turn, or beside the messages as a banner is. @param {Element} element @param {View} view */
function isCurrent(element, view) {
  const first = view.messages[0];
  const last = view.messages.at(-1);
  const among = view.log
    ? view.log.contains(element)
    : !!first && !!last && follows(element, first) && !follows(element, last);
  return !among || inLatestTurn(element, view);
}

/** Changes when the latest turn shows something new; empty while it shows nothing. @param {View} view */
function progressOf(view) {
  const history = view.log ?? view.conversation;
  if (!history) return "";
  const still = `style, ${css.ticker}, ${css.composer}, ${css.editor}`;
  const words = [...textNodes(history)]
    .filter(({ element }) => inLatestTurn(element, view) && !element.closest(still))
    .map(({ text, element }) => (isChrome(element) ? withoutTimes(text) : text));
  return digest(words.join(""));
}

/** @param {string} text */
function withoutTimes(text) {
  return text.replace(
    /<?\d+([.:]\d+)*\s?(ms|s|m|h|sec(ond)?s?|min(ute)?s?)(?![a-z])|\d+(:\d\d)+|[.…\s]/g,
    "",
  );
}

/** The control in the send position, which may be the microphone. @param {View} view */
function sendButton(view) {
  return all(view.root, css.send).at(-1) ?? null;
}

/** What the user would lose, or send by mistake, if we used the editor. @param {View} view */
function draftOf(view) {
  const text = view.editor ? plain(view.editor) : "";
  const extra =
    view.editor?.querySelector(css.editorChip) ?? view.root.querySelector(css.attachment);
  return text || (extra ? "(attachment)" : null);
}

/** Which conversation is showing, as far as the panel tells. @param {View} view */
function placeOf(view) {
  const header = view.root.querySelector(css.newConversation)?.parentElement
    ?.previousElementSibling;
  const picker = view.root.querySelector(css.projectPicker);
  const picked = picker && plain(picker);
  const project = picked && !says(picked, "noProject") ? picked : null;
  const id =
    view.conversation?.closest(css.conversationId) ??
    view.conversation?.querySelector(css.conversationId);
  const path = view.layout === "page" ? /^\/c\/([\w-]+)/.exec(location.pathname) : null;
  const opening = (/** @type {Element} */ message) =>
    clip(plain(message.querySelector(css.userText) ?? message), 120);
  return {
    id: id?.getAttribute("data-cascade-id") || (path?.[1] ?? null),
    title: header && view.layout !== "page" ? clip(plain(header), 200) : null,
    project: project && clip(project, 200),
    project_has_namesake: !!project && buttonsOfProject(view, project).length > 1,
    messages: view.messages.slice(-20).map(opening),
    opener_shown: !!view.turnStart && view.turnStart === view.messages.at(-1),
    blank: !view.turnStart && view.answers.length === 0 && !(view.log && plain(view.log)),
  };
}

/** Differs after each reload, which may bring another folder. */
function pageLoad() {
  return String(performance.timeOrigin);
}

/** Lets an action check that the place is still the one that was read. @param {object} place */
function keyOfPlace(place) {
  return digest(JSON.stringify([pageLoad(), place]));
}

/** The New Conversation button of each listed project with this name. @param {View} view @param {string} name */
function buttonsOfProject(view, name) {
  return all(view.root, css.newInProject).filter((button) => {
    const row = button.closest(css.projectRow);
    return row && plain(row, "button").toLowerCase() === name.toLowerCase();
  });
}
