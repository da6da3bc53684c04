// What waits for a click: permissions, questions, plans, edits, and Retry after an error.
/* exported offersOf, keyOf, wasClicked, memory */

/** A card stays on screen for a moment after its click. */
const LINGER_MS = 3000;

/** @type {Memory} */
const memory = (window.__perigeeMemory ??= { clicks: new Map(), plans: new WeakSet() });

/** The first offer of each kind. @param {View} view @returns {Offer[]} */
function offersOf(view) {
  const offers = [choiceCard(view) ?? buttonCard(view), plan(view), edits(view), retry(view)];
  const present = offers.filter((offer) => !!offer);
  for (const [kind, click] of memory.clicks) {
    if (!present.some((offer) => keyOf(offer) === click.key)) memory.clicks.delete(kind);
  }
  return present;
}

/** All that a decision about the offer rests on. @param {Offer} offer */
function keyOf({ kind, title, target, folder }) {
  return JSON.stringify([kind, title, target, folder]);
}

/**
 * The agent can ask the same thing twice running. It counts as a new offer only once the first
 * has been seen gone, or has had time to go and its control is no longer there.
 * @param {Offer} offer
 */
function wasClicked(offer) {
  const click = memory.clicks.get(offer.kind);
  if (click?.key !== keyOf(offer)) return false;
  return click.control.isConnected || Date.now() - click.time < LINGER_MS;
}

/** A card with a button that allows and one that refuses. @param {View} view @returns {Offer | null} */
function buttonCard(view) {
  for (const no of controls(view, view.root, "refuse").filter((one) => isCurrent(one, view))) {
    const allowing = (/** @type {Element} */ scope) =>
      controls(view, scope, "run")[0] ?? controls(view, scope, "allowOnce")[0];
    const row = closestWith(view, no, allowing);
    const yes = row && allowing(row);
    if (!yes) continue;

    const words = (/** @type {Element} */ scope) => plain(scope, `${css.button}, ${css.menu}`);
    const card =
      closestWith(view, yes, (at) => at.querySelector("pre") && plain(at, `pre, ${css.button}`)) ??
      closestWith(view, yes, (at) => at.contains(no) && words(at)) ??
      row;
    const title = plain(card, `pre, ${css.button}, ${css.menu}`);
    const blocks = all(card, "pre");
    const isCommand = says(title, "commandTitle") || says(label(yes), "run");
    if (isCommand && blocks.length === 1 && blocks[0]) {
      const command = commandIn(blocks[0]);
      if (command.target) return { kind: "permission", title: "Run command?", ...command, yes, no };
    }
    const target = isCommand ? null : onlyQuotation(card);
    const question =
      target === null ? words(card) : plain(card, `pre, code, ${css.button}, ${css.menu}`);
    return { kind: "permission", title: question, target, folder: null, yes, no };
  }
  return null;
}

/** Splits `folder $ command`, where the sign is a span of its own. @param {Element} block */
function commandIn(block) {
  const nodes = [...block.childNodes].filter((node) => node.nodeType !== Node.COMMENT_NODE);
  const source = (/** @type {Node[]} */ part) => part.map(exactText).join("").trim();
  const sign = nodes
    .slice(0, 2)
    .findIndex((node) => node.nodeName === "SPAN" && /^[$>]$/.test(plain(node)));
  if (sign >= 0) {
    return { folder: source(nodes.slice(0, sign)) || null, target: source(nodes.slice(sign + 1)) };
  }
  // With a folder or a sign left in front, a command would pass for another program.
  const whole = source(nodes);
  const isBare = !block.querySelector("span") && !/^(\S*[/\\…]\S*\s*)?[$>]\s/.test(whole);
  return { folder: null, target: isBare ? whole : null };
}

/** Every character, with line breaks kept: they separate commands. @param {Node} node @returns {string} */
function exactText(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.nodeValue ?? "";
  const inner = [...node.childNodes].map(exactText).join("");
  return /^(BR|DIV|P)$/.test(node.nodeName) ? `${inner}\n` : inner;
}

/**
 * A card of options, which is a permission or one of the agent's own questions.
 * @param {View} view @returns {Offer | null}
 */
function choiceCard(view) {
  const button = (/** @type {Element} */ scope, /** @type {"submit" | "skip"} */ name) =>
    all(scope, name === "skip" ? css.choiceSkip : css.choiceSubmit)[0] ??
    all(scope, "button").find((one) => says(label(one), name) && !one.matches(css.send));
  const shown = (/** @type {Element} */ part) =>
    isChrome(part) && isCurrent(part, view) && !isHidden(part, view);
  const titled = (/** @type {Element} */ at) =>
    (button(at, "submit") ?? button(at, "skip")) && heading(at);
  const group = all(view.root, css.choiceGroup).find(shown);
  const card =
    all(view.root, css.choiceCard).find(shown) ?? (group && closestWith(view, group, titled));
  if (!card) return null;

  const options = all(card, css.choiceOption);
  const once = options.find((option) => says(label(option), "optionOnce")) ?? null;
  const title = heading(card);
  const editor = /** @type {HTMLTextAreaElement | null} */ (card.querySelector(css.choiceTarget));
  const skip = button(card, "skip") ?? null;
  if (!editor && !(once && says(title, "permissionTitle"))) {
    return { kind: "question", title, target: null, folder: null, yes: null, no: skip };
  }
  const target = editor?.value ?? onlyQuotation(card);
  const no =
    card.querySelector(css.choiceRefusal)?.closest("label") ??
    options.find((option) => says(label(option), "optionNo")) ??
    null;
  const submit = button(card, "submit") ?? null;
  return { kind: "permission", title, target, folder: null, yes: submit && once, no, submit, skip };
}

/** What a card is about, if it quotes exactly one thing. @param {Element} card */
function onlyQuotation(card) {
  const [first, ...others] = all(card, "pre, code").filter(
    (one) => !one.parentElement?.closest(`pre, ${css.choiceOption}`),
  );
  return first && others.length === 0 ? exactText(first) : null;
}

/** @param {Element} card */
function heading(card) {
  const rest = [css.choiceGroup, css.choiceOption, css.button, "textarea, pre"].join();
  return plain(card.querySelector(css.choiceTitle) ?? card, rest);
}

/** @param {View} view @returns {Offer | null} */
function plan(view) {
  const card = all(view.root, css.plan).findLast((one) => inLatestTurn(one, view));
  const yes = card && controls(view, card, "proceed")[0];
  if (!yes || memory.plans.has(yes)) return null;
  // The agent went on without waiting.
  if (view.working && view.answers.some((answer) => follows(answer, card))) return null;
  const title = clip(plain(card, css.button), 300);
  return { kind: "plan", title, target: null, folder: null, yes, no: null };
}

/** The bar's controls may be plain spans. @param {View} view @returns {Offer | null} */
function edits(view) {
  const named = (/** @type {Element} */ scope, /** @type {Word} */ word) =>
    [...textNodes(scope)].find(
      ({ text, element }) =>
        text.length < 40 &&
        says(text.replace(KEY_HINT, ""), word) &&
        isChrome(element) &&
        isCurrent(element, view) &&
        !element.closest(css.menu) &&
        isEnabled(element) &&
        !isHidden(element, view),
    )?.element;
  const yes = named(view.root, "acceptEdits");
  const pair = yes && closestWith(view, yes, (at) => named(at, "rejectEdits"));
  if (!yes || !pair) return null;
  const count = /\b(\d+) Files? With Changes/i;
  const found = count.exec(plain(closestWith(view, yes, (at) => count.test(plain(at))) ?? pair));
  if (found?.[1] === "0") return null;
  return {
    kind: "edits",
    title: found?.[0] ?? "Changed files",
    target: null,
    folder: null,
    yes,
    no: null,
  };
}

/** @param {View} view @returns {Offer | null} */
function retry(view) {
  const trouble = troubleOf(view);
  if (!trouble || trouble.quota || suspensionOf(view)) return null;
  const card = closestWith(view, trouble.element, (at) => controls(view, at, "retry")[0]);
  // The turn's own error row and the banner that offers Retry are far apart.
  const yes = controls(view, card ?? view.root, "retry").find(
    (one) =>
      isCurrent(one, view) &&
      (card ?? closestWith(view, one, (at) => controls(view, at, "dismiss")[0])),
  );
  if (!yes) return null;
  return { kind: "retry", title: trouble.text, target: null, folder: null, yes, no: null };
}
