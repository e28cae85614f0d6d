import { type Env, isLoopback } from "../models/endpoint.ts";

export interface Proxies {
  httpProxy: string;
  httpsProxy: string;
  noProxy: string;
}

const withScheme = (proxy = ""): string => (proxy && !proxy.includes("://") ? `http://${proxy}` : proxy);

/**
 * The options of undici's EnvHttpProxyAgent, which by itself reads the process's environment and not the instance's.
 * Undefined if the request goes direct.
 */
export function proxiesFor(url: string, env: Env): Proxies | undefined {
  const httpProxy = withScheme(env.http_proxy || env.HTTP_PROXY);
  const httpsProxy = withScheme(env.https_proxy || env.HTTPS_PROXY);
  if (!(httpProxy || httpsProxy) || isLoopback(url)) return undefined;
  return { httpProxy, httpsProxy, noProxy: env.no_proxy || env.NO_PROXY || "" };
}
