// Under the C locale a browser gives a language such as "C", on which uPlot throws as it loads.

try {
  Intl.getCanonicalLocales(navigator.language);
} catch {
  Object.defineProperty(navigator, "language", { value: "en-US" });
}
