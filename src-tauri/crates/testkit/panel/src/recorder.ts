// Runs in every page, captures too, and reports each click and key. The request is synchronous,
// so a test knows of an event by the time that whatever caused it returns.

function report(event: Event, details: object) {
  const request = new XMLHttpRequest();
  request.open("POST", `/testkit/${event.type}`, false);
  request.setRequestHeader("Content-Type", "application/json");
  request.send(JSON.stringify(details));
}

function onClick(event: MouseEvent) {
  const target = event.target instanceof Element ? event.target : document.documentElement;
  const control = target.closest("button, a, label, [role], [data-tooltip-id]") ?? target;
  report(event, {
    tag: control.localName,
    text: control.textContent.trim().replace(/\s+/g, " ").slice(0, 200).toWellFormed(),
    attributes: Object.fromEntries([...control.attributes].map((a) => [a.name, a.value])),
  });
}

function onKey(event: KeyboardEvent) {
  report(event, { key: event.key });
}

addEventListener("click", onClick, true);
addEventListener("keydown", onKey, true);

export {};
