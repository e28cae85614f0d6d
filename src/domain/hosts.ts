/**
 * Whether a grant's `hosts` cover a destination. An entry is a name or address, which covers ports 80
 * and 443; `name:port`; or `*.name`, which covers subdomains but not the name itself.
 */
export function hostIsGranted(granted: readonly string[], hostname: string, port: number): boolean {
  const name = hostname.toLowerCase().replace(/\.$/, "");
  return granted.some((entry) => {
    const [, pattern = "", grantedPort] = /^(.*?)(?::(\d+))?$/.exec(entry.toLowerCase()) ?? [];
    const portMatches = grantedPort ? Number(grantedPort) === port : port === 80 || port === 443;
    return portMatches && (pattern.startsWith("*.") ? name.endsWith(pattern.slice(1)) : name === pattern);
  });
}

export function urlIsGranted(granted: readonly string[], url: URL): boolean {
  return hostIsGranted(granted, url.hostname, Number(url.port || (url.protocol === "https:" ? 443 : 80)));
}
