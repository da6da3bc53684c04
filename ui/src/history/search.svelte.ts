// What the History view is searching for. It stays, and is marked, in a conversation opened from it.

export const search = $state({ text: "" });
