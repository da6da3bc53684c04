// How "Trace the IDE" stands: by a shadow extension, or from IDE 2.6 behind the recorder.

import type { Snapshot } from "../lib/bindings";

export function ideTracing({ apps, shadow }: Snapshot) {
  const ide = apps.find((it) => it.needs_recorder);
  return {
    on: shadow.installed || !!ide?.recording,
    verbose: shadow.verbose || !!ide?.recording?.verbose,
    needsRecorder: ide !== undefined,
    detail: ide
      ? "Asks to relaunch it behind the recorder, which records its model calls until it quits."
      : "Records the IDE's model calls, through a copy of its built-in extension.",
  };
}
