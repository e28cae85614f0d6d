const KEPT_BYTES_AT_EACH_END = 512 * 1024;

export interface BoundedOutput {
  add(chunk: Buffer): void;
  text(): string;
}

/** Keeps the head and the tail of a stream. It cuts between lines, since half a secret would escape redaction. */
export function boundedOutput(): BoundedOutput {
  const head: Buffer[] = [];
  let tail: Buffer[] = [];
  let tailBytes = 0;
  let totalBytes = 0;

  return {
    add(chunk: Buffer): void {
      const room = Math.max(0, KEPT_BYTES_AT_EACH_END - totalBytes);
      totalBytes += chunk.length;
      if (room > 0) head.push(chunk.subarray(0, room));
      if (chunk.length <= room) return;
      tail.push(chunk.subarray(room));
      tailBytes += chunk.length - room;
      if (tailBytes < 2 * KEPT_BYTES_AT_EACH_END) return;
      tail = [Buffer.concat(tail).subarray(-KEPT_BYTES_AT_EACH_END)];
      tailBytes = KEPT_BYTES_AT_EACH_END;
    },

    text(): string {
      if (totalBytes <= 2 * KEPT_BYTES_AT_EACH_END) return Buffer.concat([...head, ...tail]).toString();
      const first = Buffer.concat(head);
      const last = Buffer.concat(tail).subarray(-KEPT_BYTES_AT_EACH_END);
      const start = first.subarray(0, first.lastIndexOf("\n") + 1);
      const end = last.subarray(last.indexOf("\n") + 1 || last.length);
      return `${start}[${totalBytes - start.length - end.length} bytes of output left out]\n${end}`;
    },
  };
}
