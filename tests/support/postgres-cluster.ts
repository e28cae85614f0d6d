import type { TestProject } from "vitest/node";
import { openStore } from "../../src/adapters/store/index.ts";
import { query, startPostgres, TEMPLATE, withDatabase } from "./postgres.ts";

declare module "vitest" {
  interface ProvidedContext {
    cluster: string;
  }
}

/** Starts the one cluster that the `postgres` project's suites share. */
export default async function setup(project: TestProject) {
  const cluster = await startPostgres();
  try {
    await query(cluster.url, `create database ${TEMPLATE}`);
    await (await openStore("", withDatabase(cluster.url, TEMPLATE))).close();
  } catch (error) {
    cluster.remove();
    throw error;
  }
  project.provide("cluster", cluster.url);
  return cluster.remove;
}
