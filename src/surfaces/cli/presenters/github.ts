import type { githubActions } from "../../../services/actions/github.ts";
import type { Presenters } from "./presenter.ts";

export const githubPresenters: Presenters<typeof githubActions> = {};
