// How what a model wrote is shown. Markdown would turn `__init__.py` into a bold `init.py`.

export const textStyle = $state({ rendersMarkdown: false });
