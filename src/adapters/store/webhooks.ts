import type { WebhookStore } from "../../domain/ports/webhooks-store.ts";
import type { DeliveryStatus } from "../../domain/webhooks.ts";
import { key, required } from "./columns.ts";
import type { Database } from "./dialect.ts";
import { prepared } from "./prepared.ts";

interface Row {
  id: string;
  org_id: string;
  created_at: number;
  record: string;
}

export interface WebhookTables {
  webhooks: Row;
  webhook_deliveries: Row & { webhook_id: string; project_id: string | null; status: DeliveryStatus };
}

export async function createWebhookTables(db: Database): Promise<void> {
  const table = (name: keyof WebhookTables) =>
    db.schema
      .createTable(name)
      .addColumn("id", "text", key)
      .addColumn("org_id", "text", required)
      .addColumn("created_at", "bigint", required)
      .addColumn("record", "text", required);
  await table("webhooks").execute();
  await db.schema.createIndex("webhooks_by_org").on("webhooks").columns(["org_id", "created_at"]).execute();
  await table("webhook_deliveries")
    .addColumn("webhook_id", "text", required)
    .addColumn("project_id", "text")
    .addColumn("status", "text", required)
    .execute();
  const index = (name: string) => db.schema.createIndex(`webhook_deliveries_${name}`).on("webhook_deliveries");
  await index("by_webhook").columns(["webhook_id", "created_at"]).execute();
  await index("by_age").column("created_at").execute();
}

// Every run's last commit asks this.
const selectOfOrg = prepared((db, { orgId }: { orgId: string }) =>
  db.selectFrom("webhooks").select("record").where("org_id", "=", orgId).orderBy("created_at", "desc"),
);

export function webhookStore(db: Database): WebhookStore {
  async function find<Found>(table: keyof WebhookTables, id: string): Promise<Found | undefined> {
    const row = await db.selectFrom(table).select("record").where("id", "=", id).executeTakeFirst();
    return row && JSON.parse(row.record);
  }

  return {
    get: (id) => find("webhooks", id),
    delivery: (id) => find("webhook_deliveries", id),
    ofOrg: async (orgId) => (await selectOfOrg(db, { orgId })).rows.map(({ record }) => JSON.parse(record)),

    async deliveries({ webhookId, projectIds, status, limit }) {
      let query = db.selectFrom("webhook_deliveries").select("record").where("webhook_id", "=", webhookId);
      if (status) query = query.where("status", "=", status);
      if (projectIds) {
        const visible = projectIds.length > 0 ? [projectIds] : [];
        query = query.where((eb) =>
          eb.or([eb("project_id", "is", null), ...visible.map((ids) => eb("project_id", "in", ids))]),
        );
      }
      const rows = await query.orderBy("created_at", "desc").orderBy("id").limit(limit).execute();
      return rows.map(({ record }) => JSON.parse(record));
    },

    async save(webhook) {
      const record = JSON.stringify(webhook);
      await db
        .insertInto("webhooks")
        .values({ id: webhook.id, org_id: webhook.orgId, created_at: webhook.createdAt, record })
        .onConflict((conflict) => conflict.column("id").doUpdateSet({ record }))
        .execute();
    },

    async remove(id) {
      await db.deleteFrom("webhook_deliveries").where("webhook_id", "=", id).execute();
      await db.deleteFrom("webhooks").where("id", "=", id).execute();
    },

    async saveDelivery(delivery) {
      const { id, orgId, webhookId, projectId, status, createdAt } = delivery;
      const changing = { status, record: JSON.stringify(delivery) };
      await db
        .insertInto("webhook_deliveries")
        .values({ id, org_id: orgId, webhook_id: webhookId, project_id: projectId, created_at: createdAt, ...changing })
        .onConflict((conflict) => conflict.column("id").doUpdateSet(changing))
        .execute();
    },

    async removeDeliveriesBefore(createdAt) {
      await db
        .deleteFrom("webhook_deliveries")
        .where("created_at", "<", createdAt)
        .where("status", "!=", "pending")
        .execute();
    },
  };
}
