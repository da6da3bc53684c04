// One reading of the panel. `snapshot.rs` has the other end.
/* exported read */

const MAX_ANSWER = 60_000;
const MAX_TARGET = 200_000;

/** @param {View} view */
function read(view) {
  const offers = offersOf(view);
  const suspension = suspensionOf(view);
  const trouble = suspension ? { quota: false, text: suspension.text } : troubleOf(view);
  const answer = view.answers.at(-1);
  const thought = view.thoughts.at(-1);
  const draft = draftOf(view);
  const place = placeOf(view);
  return {
    layout: view.layout,
    ready: !!view.editor && !!sendButton(view),
    working: view.working,
    place,
    place_key: keyOfPlace(place),
    draft: draft && clip(draft, 120),
    answer: answer ? clip(textOf(answer).trim(), -MAX_ANSWER) : null,
    thought: thought ? clip(textOf(thought).trim(), MAX_ANSWER) : null,
    progress: progressOf(view),
    last_step: lastStep(view),
    trouble: trouble && { quota: trouble.quota, text: trouble.text },
    suspension: suspension?.place ?? null,
    background: background(view, offers),
    offers: offers.map((offer) => ({
      kind: offer.kind,
      key: keyOf(offer).length > MAX_TARGET ? "" : keyOf(offer).toWellFormed(),
      title: clip(offer.title, 2000),
      target: offer.target && clip(offer.target, MAX_TARGET),
      folder: offer.folder && clip(offer.folder, 2000),
      can_allow: !!offer.yes && keyOf(offer).length <= MAX_TARGET,
      clicked: wasClicked(offer),
    })),
  };
}

/** What the agent was doing last, such as the command that has not returned. @param {View} view */
function lastStep(view) {
  const steps = all(view.log ?? view.conversation, css.step);
  const step = steps.findLast((one) => inLatestTurn(one, view)) ?? view.answers.at(-1);
  return (step && clip(plain(step, `${css.menu}, ${css.ticker}`), 300)) || null;
}

/**
 * The work that goes on beside the turn, from the list above the editor.
 * @param {View} view @param {Offer[]} offers
 */
function background(view, offers) {
  const lines = (/** @type {Element} */ scope) =>
    [...textNodes(scope)]
      .filter(({ element }) => !view.log?.contains(element) && isChrome(element))
      .map(({ element }) => element.textContent.trim())
      .filter((line) => line.length < 80);
  const listed = lines(view.root.querySelector(css.composer) ?? view.root);
  const any = (/** @type {Word} */ word) => listed.some((line) => says(line, word));
  const tasks = all(view.root, css.task).map((task) => clip(plain(task), 200));
  const inView = offers.some(({ kind }) => kind === "permission" || kind === "question");
  return {
    tasks: any("tasks") ? (tasks.length > 0 ? tasks.slice(0, 50) : [""]) : [],
    subagents: any("subagents"),
    blocked: any("blocked") || (!inView && lines(view.root).some((line) => says(line, "folded"))),
  };
}
