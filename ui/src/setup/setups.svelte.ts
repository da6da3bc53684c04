import * as backend from "../lib/backend";
import { Request } from "../lib/request.svelte";

/** How each thing stands that Perigee can set up outside its own folders. */
export const setups = new Request<backend.Setups>();

export const loadSetups = () => setups.send(backend.setups());
