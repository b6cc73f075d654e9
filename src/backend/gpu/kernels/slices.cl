// A slab's rows are cut into slices, whose gradients are summed side by side: split-K. A launch has
// a group for each task of each slice of each member.

struct Slice {
  struct Batch batch;
  uint top;  ///< Its first row in `work`.
  uint count;
  ulong gradients_at;
};

FUNCTION struct Slice slice_for(GLOBAL const uint* plan, GLOBAL const uint* turns, uint tasks,
                                uint first_slot) {
  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  const uint index = GROUP / tasks;
  const uint member = index / job.slices;
  struct Slice slice;
  slice.batch = batch_at(plan, turns, member, turns[update_turn]);
  slice.top = (index - member * job.slices) * job.slice;
  slice.count =
      count_from(slice.top, job.slice, count_from(first_slot, job.slab, slice.batch.size));
  slice.gradients_at = (ulong)index * job.gradient_size;
  return slice;
}
