import type { Timer } from "../../domain/ports/timers-store.ts";
import type { Services } from "../context.ts";

export async function deliverWebhook(_services: Services, _timer: Timer): Promise<void> {}
