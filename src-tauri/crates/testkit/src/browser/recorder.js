// Reports every click and key to the testkit. The request is synchronous, so a test knows of an
// event by the time that whatever caused it returns.
for (const type of ["click", "keydown"]) {
  addEventListener(
    type,
    (event) => {
      const target = event.target instanceof Element ? event.target : document.documentElement;
      const control = target.closest("button, a, label, [role], [data-tooltip-id]") ?? target;
      const request = new XMLHttpRequest();
      request.open("POST", `/testkit/${type}`, false);
      request.setRequestHeader("Content-Type", "application/json");
      request.send(
        JSON.stringify({
          key: event.key,
          tag: control.localName,
          text: control.textContent.trim().replace(/\s+/g, " ").slice(0, 200).toWellFormed(),
          attributes: Object.fromEntries([...control.attributes].map((a) => [a.name, a.value])),
        }),
      );
    },
    true,
  );
}
