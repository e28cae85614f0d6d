// How well a model does Reeve's work: npm run eval:model -- --help
import { messageOf } from "../../src/domain/errors.ts";
import { evaluateModel } from "./evaluate.ts";

try {
  await evaluateModel(process.argv.slice(2), { env: process.env, print: console.log });
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
