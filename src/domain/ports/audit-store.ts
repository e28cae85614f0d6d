export type AuditReads = object;

export type AuditStore = AuditReads;
