import ipaddr from "ipaddr.js";
import { hostIsGranted } from "./hosts.ts";

type Address = ipaddr.IPv4 | ipaddr.IPv6;

/**
 * Whether to connect to an address that a granted name resolved to. Whoever owns a name can point it
 * anywhere, so an address that is not public must be granted itself, on that port. `localhost` grants
 * the loopback addresses.
 */
export function addressIsAllowed(granted: readonly string[], address: string, port: number): boolean {
  if (!ipaddr.isValid(address)) return false;
  const parsed = ipaddr.process(address);
  if (isPublic(parsed)) return true;
  const names = [parsed.kind() === "ipv6" ? `[${parsed.toString()}]` : parsed.toString()];
  if (parsed.range() === "loopback") names.push("localhost");
  const exact = granted.filter((entry) => !entry.startsWith("*."));
  return names.some((name) => hostIsGranted(exact, name, port));
}

function isPublic(address: Address): boolean {
  if (address.kind() === "ipv4") return address.range() === "unicast";
  // NAT64 carries an IPv4 address in its last four bytes.
  if (address.match(ipaddr.parseCIDR("64:ff9b::/96"))) {
    return isPublic(ipaddr.fromByteArray(address.toByteArray().slice(12)));
  }
  return address.range() === "unicast" && address.match(ipaddr.parseCIDR("2000::/3"));
}
