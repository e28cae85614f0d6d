export type ToolReads = object;

export type ToolStore = ToolReads;
