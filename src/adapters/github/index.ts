import { ReeveError } from "../../domain/errors.ts";
import type { GitHub } from "../../domain/ports/github.ts";
import type { Installation } from "../../domain/settings.ts";
import type { Api } from "./api.ts";
import { hostOf } from "./host.ts";

export function createGitHub(installation: Installation): GitHub {
  const { env, user, addSecret } = installation;
  // The usual variables are hidden for their names. This one can have any name.
  const named = user.github?.tokenVariable;
  if (named !== undefined) addSecret(named, env[named] ?? "");

  let loaded: Promise<Api> | undefined;
  function api(): Promise<Api> {
    const host = hostOf(installation);
    loaded ??= import("./api.ts").then(({ createApi }) => createApi(host, env));
    return loaded;
  }

  return {
    url: () => hostOf(installation).url,
    remote(repository) {
      const { url, token, tokenVariable } = hostOf(installation);
      if (token === undefined) {
        const needs = `a token that may write the contents and pull requests of ${repository}`;
        throw new ReeveError("invalid", `There is no token for ${url}. Set ${tokenVariable} to ${needs}.`);
      }
      const credentials = Buffer.from(`x-access-token:${token}`).toString("base64");
      addSecret(tokenVariable, credentials);
      return { url: `${url}/${repository}.git`, authorization: `Basic ${credentials}` };
    },
    repository: async (...given) => (await api()).repository(...given),
    issues: async (...given) => (await api()).issues(...given),
    branchTip: async (...given) => (await api()).branchTip(...given),
    contains: async (...given) => (await api()).contains(...given),
    pullRequestsFrom: async (...given) => (await api()).pullRequestsFrom(...given),
    pullRequest: async (...given) => (await api()).pullRequest(...given),
    open: async (...given) => (await api()).open(...given),
    update: async (...given) => (await api()).update(...given),
    close: async () => (await loaded)?.close(),
  };
}
