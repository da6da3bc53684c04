// The tool call that a link has led to. Only a trace has such links.

import { getContext, setContext } from "svelte";

import type { ToolPart } from "./turn";

type PointedTool = () => ToolPart | undefined;

const KEY = Symbol();

export const setPointedTool = (pointed: PointedTool) => setContext(KEY, pointed);
export const getPointedTool = () => getContext<PointedTool | undefined>(KEY) ?? (() => undefined);
