export { ModelError } from "./domain/ports/model.ts";
export { type Script, type ScriptedModel, type ScriptedTurn, scriptedModel } from "./domain/scripted-model.ts";
