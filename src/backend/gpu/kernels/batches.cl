// Reading the plan, and which rows and units a step uses. The arithmetic is that of
// backend/sampling.h, model/layers.h and base/random.h, so that all back ends agree.

#define RECORD(Type, at, index) (((GLOBAL const struct Type*)(plan + (at)))[index])

#define GOLDEN_GAMMA ((ulong)0x9e3779b97f4a7c15)

FUNCTION ulong scramble(ulong bits) {
  bits = (bits ^ (bits >> 30)) * (ulong)0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * (ulong)0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

FUNCTION ulong derive_seed(ulong seed, ulong stream) {
  return scramble(scramble(seed + GOLDEN_GAMMA) + stream * GOLDEN_GAMMA);
}

FUNCTION uint hash32(uint bits) {
  bits *= 0x7feb352du;
  return (bits ^ (bits >> 15)) * 0x846ca68bu;
}

FUNCTION uint permute(uint cell, uint size, ulong seed) {
  const uint low_bits = max(1u, (32u - (uint)LEADING_ZEROS(size)) / 2);
  const uint high_count = ((size - 1) >> low_bits) + 1;
  uint keys[4];
  UNROLL for (uint key = 0; key < 4; ++key) {
    keys[key] = (uint)scramble(seed + (key + 1) * GOLDEN_GAMMA);
  }
  do {
    uint high = cell >> low_bits;
    cell -= high << low_bits;
    UNROLL for (uint key = 0; key < 4; key += 2) {
      high += ((hash32(cell + keys[key]) >> 16) * high_count) >> 16;
      high = min(high, high - high_count);
      cell ^= hash32(high + keys[key + 1]) >> (32 - low_bits);
    }
    cell |= high << low_bits;
  } while (cell >= size);
  return cell;
}

/// One member's batch in one step.
struct Batch {
  uint member;
  uint turn;
  ulong seed;
  ulong step;
  ulong epoch;
  uint rows;  ///< Of the member.
  uint position;
  uint size;
};

FUNCTION struct Batch batch_at(GLOBAL const uint* plan, GLOBAL const uint* turns, uint member,
                               uint turn) {
  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  const struct MemberRecord own = RECORD(MemberRecord, job.members_at, member);
  struct Batch batch;
  batch.member = member;
  batch.turn = turn;
  batch.seed = (ulong)own.seed_high << 32 | own.seed_low;
  batch.step = ((ulong)turns[first_step_high] << 32 | turns[first_step_low]) + turn;
  batch.epoch = batch.step / own.steps_per_epoch;
  batch.rows = own.rows;
  batch.position = (uint)(batch.step - batch.epoch * own.steps_per_epoch) * job.batch;
  batch.size = min(job.batch, own.rows - batch.position);
  return batch;
}

/// How many of the `most` items from `first` on are below `size`.
FUNCTION uint count_from(uint first, uint most, uint size) {
  return first < size ? min(most, size - first) : 0;
}

/// The row of `table` for one slot of a batch.
FUNCTION uint row_for(GLOBAL const uint* plan, GLOBAL const uint* turns, GLOBAL const uint* rows,
                      struct Batch batch, uint slot) {
  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  if (job.order == streamed_order) {
    return ((batch.turn - turns[block_turn]) * job.members + batch.member) * job.batch + slot;
  }
  uint place = batch.position + slot;
  if (job.order == shuffled_order) {
    place = permute(place, batch.rows, derive_seed(batch.seed, batch.epoch));
  }
  return rows[(ulong)batch.member * job.list_size + place];
}

struct Mask {
  uint key;
  uint threshold;
  float gain;
};

FUNCTION struct Mask mask_for(GLOBAL const uint* plan, struct Batch batch, uint layer) {
  const struct MemberRecord own =
      RECORD(MemberRecord, RECORD(JobRecord, 0, 0).members_at, batch.member);
  struct Mask mask = {0, own.drop_threshold, own.keep_gain};
  if (mask.threshold > 0) mask.key = (uint)derive_seed(derive_seed(~batch.seed, batch.step), layer);
  return mask;
}

/// `index` is `slot × width + unit`.
FUNCTION float gain_of(struct Mask mask, uint index) {
  return hash32(index + mask.key) >> 8 < mask.threshold ? 0.0f : mask.gain;
}
