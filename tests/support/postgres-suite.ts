import { afterAll, inject } from "vitest";
import { dropDatabases } from "./postgres.ts";

process.env.REEVE_TEST_CLUSTER = inject("cluster");
afterAll(dropDatabases);
