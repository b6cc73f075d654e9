// Sets `count` words of `turns`, which stands for any buffer.

KERNEL fill(BUFFERS, uint first_low, uint first_high, uint count, uint value) {
  const uint at = GROUP * THREADS + THREAD;
  if (at < count) turns[((ulong)first_high << 32 | first_low) + at] = value;
}
