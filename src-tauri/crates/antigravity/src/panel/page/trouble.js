// What Antigravity reports as wrong: the error that ended a turn, and a suspended account.
/* exported troubleOf, suspensionOf */

/**
 * The error that ended the latest turn. One that the agent got past does not count.
 * @param {View} view
 */
function troubleOf(view) {
  if (view.working) return null;
  const answer = view.answers.at(-1);
  const found = [];
  for (const { text, element } of textNodes(view.root)) {
    const row = says(text, "errorRow") ? element.nextElementSibling : null;
    if (!row && !says(text, "quota") && !says(text, "errorBanner")) continue;
    if (!isChrome(element) || element.closest(css.menu) || isHidden(element, view)) continue;

    const inTurn = inLatestTurn(element, view);
    const banner = closestWith(view, element, (at) => controls(view, at, "dismiss")[0]);
    const counts = inTurn
      ? !answer || follows(element, answer)
      : !row && isCurrent(element, view) && (banner ?? element.closest(css.banner));
    if (!counts) continue;
    const words = row ? plain(row) : plain(banner ?? element, css.button);
    const quota = says(words, "aboutQuota") || says(words, "quota") || says(text, "quota");
    found.push({ element, quota, text: clip(words, 500) });
  }
  return found.find((one) => one.quota) ?? found.at(-1) ?? null;
}

/**
 * Where the panel says that the account is suspended. No capture shows how it does, so this takes
 * Google's sentence in an error row or a banner, and any notice that offers an appeal. The same
 * words in an answer, a message, a title or a tool's row are someone else's.
 * @param {View} view
 * @returns {{ place: "in_turn" | "notice", text: string } | null}
 */
function suspensionOf(view) {
  const foreign = [css.menu, css.plan, css.choiceCard, css.choiceGroup, css.task].join();
  const answer = view.answers.at(-1);
  let found = null;
  for (const { text, element } of textNodes(view.root)) {
    const isAppeal = text.length < 40 && says(text, "appeal");
    if (!isAppeal && !says(text, "errorRow") && !says(text, "suspended")) continue;
    if (!isChrome(element) || element.closest(foreign) || isHidden(element, view)) continue;
    const words = isAppeal ? wordsAroundAppeal(view, element) : wordsOfSuspension(view, element);
    if (words === null || !isCurrent(element, view)) continue;

    const inTurn = inLatestTurn(element, view) && !!(view.log ?? view.turnStart);
    if (!inTurn) return { place: "notice", text: clip(words, 500) };
    const endsTheTurn = !view.working && (!answer || follows(element, answer));
    if (endsTheTurn) found = { place: /** @type {const} */ ("in_turn"), text: clip(words, 500) };
  }
  return found;
}

/** @param {View} view @param {Element} element an error row's label, or part of a banner */
function wordsOfSuspension(view, element) {
  const row = says(plain(element), "errorRow") ? element.nextElementSibling : null;
  if (row) return says(plain(row), "suspended") ? plain(row) : null;
  const hasControl = (/** @type {Element} */ at) =>
    controls(view, at, "dismiss")[0] ?? controls(view, at, "retry")[0];
  const banner = element.closest(css.alert) ?? closestWith(view, element, hasControl);
  const isOwnText = says(plain(element), "suspended");
  return banner && isOwnText ? plain(banner, css.button) : null;
}

/** @param {View} view @param {Element} element the label of what may be an appeal button */
function wordsAroundAppeal(view, element) {
  const control = element.closest(`${css.button}, a`);
  if (!control || control.matches(css.expander)) return null;
  const words = (/** @type {Element} */ at) => plain(at, `${css.button}, ${css.answer}`);
  const notice = closestWith(view, control, (at) => says(words(at), "aboutSuspension"));
  return notice && words(notice);
}
