import type { AgentDefinition, AgentRecord, AgentVersion } from "../agents.ts";

export interface AgentPlace {
  orgId: string;
  projectId: string;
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
  acceptedAgents(place: AgentPlace): Promise<string[]>;
  acceptedRequests(place: AgentPlace, agent: string): Promise<string[]>;
}

export interface AgentStore extends AgentReads {
  save(record: AgentRecord): Promise<void>;
  addVersion(record: AgentRecord, version: AgentVersion): Promise<void>;
  remove(id: string): Promise<void>;
  saveAcceptedRequests(place: AgentPlace, agent: string, requests: readonly string[]): Promise<void>;
}
