// Checks each delivery's signature, and prints each event once: WEBHOOK_SECRET=whsec_… node examples/webhook-receiver.mjs
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";

const webhook = new Webhook(process.env.WEBHOOK_SECRET);
const seen = new Set();

createServer(async (request, response) => {
  try {
    const { type, data } = webhook.verify(await buffer(request), request.headers);
    const id = request.headers["webhook-id"];
    if (!seen.has(id)) console.log(type, data.summary ?? data.task ?? "");
    seen.add(id);
    response.writeHead(204).end();
  } catch (error) {
    response.writeHead(400).end(error.message);
  }
}).listen(Number(process.env.PORT ?? 8787), "127.0.0.1", () => console.log("listening"));
