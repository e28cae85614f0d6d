export type AgentReads = object;

export type AgentStore = AgentReads;
