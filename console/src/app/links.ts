const part = encodeURIComponent;

/** Everything has an address. */
export const links = {
  item: (id: string): string => `/board/${part(id)}`,
  newItem: "/board?new",
  run: (id: string): string => `/runs/${part(id)}`,
  plan: (id: string): string => `/plans/${part(id)}`,
  entry: (id: string): string => `/inbox/${part(id)}`,
  conversation: (id: string): string => `/chat/${part(id)}`,
  agent: (name: string): string => `/agents/${part(name)}`,
  memory: (id: string): string => `/memory/${part(id)}`,
  behavior: (id: string): string => `/behaviors/${part(id)}`,
};
