import type { AgentDefinition, AgentRecord, AgentVersion } from "../agents.ts";

export interface AgentPlace {
  orgId: string;
  projectId: string;
}

/** Accepted work is remembered by its kind: a good review of a module says nothing of who should change it. */
export interface WorkPlace extends AgentPlace {
  work: string;
}

export interface StoredAgent {
  record: AgentRecord;
  definition: AgentDefinition;
}

export interface AgentReads {
  /** The project's, the org's and the assigned agents, whoever owns them, each as its published version. */
  published(place: AgentPlace): Promise<StoredAgent[]>;
  /** The same in every state, each as its latest version, newest first. */
  latest(place: AgentPlace, name?: string): Promise<StoredAgent[]>;
  /** Oldest first. */
  versions(id: string): Promise<AgentVersion[]>;
  /** The names of the agents whose work a person has accepted here. */
  acceptedAgents(place: WorkPlace): Promise<string[]>;
  acceptedRequests(place: WorkPlace, agent: string): Promise<string[]>;
}

export interface AgentStore extends AgentReads {
  save(record: AgentRecord): Promise<void>;
  addVersion(record: AgentRecord, version: AgentVersion): Promise<void>;
  remove(id: string): Promise<void>;
  saveAcceptedRequests(place: WorkPlace, agent: string, requests: readonly string[]): Promise<void>;
}
