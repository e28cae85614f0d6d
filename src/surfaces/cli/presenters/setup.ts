import type { setupActions } from "../../../services/actions/setup.ts";
import { commands, labelled } from "../render/parts.ts";
import { safe } from "../terminal.ts";
import { type Presenters, printed } from "./presenter.ts";

export const setupPresenters: Presenters<typeof setupActions> = {
  status: printed(({ model, overriddenBy, tourProjectId }) =>
    labelled([
      ["Model", safe(model ?? "none; connect one with: reeve setup connect PROVIDER MODEL")],
      ["Chosen by", overriddenBy ?? ""],
      ["Tour", tourProjectId ?? "not made; make it with: reeve setup tour"],
    ]),
  ),
  connect: printed(
    ({ model, priced }) =>
      `${safe(model)} answers, and is now the default.${priced ? "" : " It has no known price, so only turn, token and time budgets stop it."}`,
  ),
  tour: printed(
    ({ project, folder }) =>
      `${safe(project.name)} works on ${safe(folder)}.\n${commands([
        ["See its items", `items list --project ${project.key}`],
        ["Open the console", "serve"],
      ])}`,
  ),
};
