// The groups of <cooperative_groups.h>.
#pragma once

namespace cooperative_groups {

class grid_group {
 public:
  using Count = unsigned long long;

  static bool is_valid() { return tuner_cpu::block->cooperative; }
  static void sync() {
    const tuner_cpu::Waiting waiting;
    tuner_cpu::block->services->sync_grid(tuner_cpu::thread_rank());
  }
  static dim3 dim_blocks() { return gridDim; }
  static dim3 group_dim() { return gridDim; }
  static dim3 block_index() { return blockIdx; }
  static Count num_blocks() { return Count(gridDim.x) * gridDim.y * gridDim.z; }
  static Count block_rank() {
    return (Count(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static Count num_threads() { return num_blocks() * block_threads(); }
  static Count size() { return num_threads(); }
  static Count thread_rank() { return block_rank() * block_threads() + tuner_cpu::thread_rank(); }

 private:
  static Count block_threads() { return blockDim.x * blockDim.y * blockDim.z; }
};

// A set of the lanes of a warp or, if that is empty, the whole block.
class thread_group {
 public:
  explicit thread_group(unsigned lanes) : lanes_(lanes) {}

  void sync() const { lanes_ ? __syncwarp(lanes_) : __syncthreads(); }
  unsigned num_threads() const {
    return lanes_ ? __popc(lanes_) : blockDim.x * blockDim.y * blockDim.z;
  }
  unsigned size() const { return num_threads(); }
  unsigned thread_rank() const {
    return lanes_ ? __popc(lanes_ & ((1u << tuner_cpu::lane()) - 1)) : tuner_cpu::thread_rank();
  }

  // The lanes of the caller's tile, were the group cut into tiles of `threads`.
  unsigned tile_lanes(unsigned threads) const {
    const unsigned first = thread_rank() / threads * threads;
    const unsigned last = min(first + threads, size()) - 1;
    return (lanes_ ? lanes_ : ~0u) & ~0u << lane_of(first) & ~0u >> (31 - lane_of(last));
  }

 protected:
  unsigned lane_of(unsigned rank) const {
    if (!lanes_) return rank % 32;
    const unsigned first = __builtin_ctz(lanes_), run = lanes_ >> first;
    return run & (run + 1) ? __fns(lanes_, 0, rank + 1) : first + rank;
  }

  unsigned lanes_;
};

class thread_block : public thread_group {
 public:
  thread_block() : thread_group(0) {}

  static void sync() { __syncthreads(); }
  static unsigned num_threads() { return thread_group(0).size(); }
  static unsigned size() { return num_threads(); }
  static unsigned thread_rank() { return tuner_cpu::thread_rank(); }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 group_dim() { return blockDim; }
  static dim3 dim_threads() { return blockDim; }
};

class coalesced_group : public thread_group {
 public:
  explicit coalesced_group(unsigned lanes) : thread_group(lanes) {}
  coalesced_group(const thread_group& parent, unsigned threads)
      : thread_group(parent.tile_lanes(threads)),
        meta_rank_(parent.thread_rank() / threads),
        meta_size_((parent.size() + threads - 1) / threads) {}

  unsigned meta_group_rank() const { return meta_rank_; }
  unsigned meta_group_size() const { return meta_size_; }

  template <class T>
  T shfl(T value, unsigned rank) const {
    return tuner_cpu::shuffle(lanes_, value, lane_of(rank % size()));
  }
  template <class T>
  T shfl_up(T value, unsigned delta) const {
    return shfl_or_own(value, thread_rank() - delta);
  }
  template <class T>
  T shfl_down(T value, unsigned delta) const {
    return shfl_or_own(value, thread_rank() + delta);
  }
  template <class T>
  T shfl_xor(T value, unsigned bits) const {
    return shfl_or_own(value, thread_rank() ^ bits);
  }

  int any(int predicate) const { return __any_sync(lanes_, predicate); }
  int all(int predicate) const { return __all_sync(lanes_, predicate); }
  unsigned ballot(int predicate) const { return by_rank(__ballot_sync(lanes_, predicate)); }
  template <class T>
  unsigned match_any(T value) const {
    return by_rank(__match_any_sync(lanes_, value));
  }
  template <class T>
  unsigned match_all(T value, int& all_match) const {
    return by_rank(__match_all_sync(lanes_, value, &all_match));
  }
  template <class T>
  coalesced_group with_same(T label) const {
    return coalesced_group(__match_any_sync(lanes_, label));
  }

 private:
  template <class T>
  T shfl_or_own(T value, unsigned rank) const {
    return shfl(value, rank < size() ? rank : thread_rank());
  }
  unsigned by_rank(unsigned lanes) const {
    unsigned ranks = 0;
    for (unsigned rank = 0; rank < size(); ++rank) ranks |= (lanes >> lane_of(rank) & 1) << rank;
    return ranks;
  }

  unsigned meta_rank_ = 0;
  unsigned meta_size_ = 1;
};

template <unsigned threads, class Parent = void>
class thread_block_tile : public coalesced_group {
  static_assert(threads <= 32,
                "the cpu device cannot run tiles of more than 32 threads; use a GPU");
  static_assert(threads > 0 && (threads & (threads - 1)) == 0, "a tile's size is a power of two");

 public:
  explicit thread_block_tile(const thread_group& parent) : coalesced_group(parent, threads) {}
  template <class Other>
  thread_block_tile(const thread_block_tile<threads, Other>& tile) : coalesced_group(tile) {}

  static constexpr unsigned num_threads() { return threads; }
  static constexpr unsigned size() { return threads; }
  static unsigned thread_rank() { return tuner_cpu::thread_rank() % threads; }
};

inline grid_group this_grid() { return {}; }
inline thread_block this_thread_block() { return {}; }
inline thread_block_tile<1> this_thread() { return thread_block_tile<1>(thread_block()); }
inline coalesced_group coalesced_threads(unsigned line = __builtin_LINE()) {
  return coalesced_group(__activemask(line));
}

template <unsigned threads, class Parent>
thread_block_tile<threads, Parent> tiled_partition(const Parent& parent) {
  return thread_block_tile<threads, Parent>(parent);
}
inline coalesced_group tiled_partition(const thread_group& parent, unsigned threads) {
  return {parent, threads};
}
template <class Label>
coalesced_group labeled_partition(const coalesced_group& parent, Label label) {
  return parent.with_same(label);
}
inline coalesced_group binary_partition(const coalesced_group& parent, bool predicate) {
  return parent.with_same(predicate);
}

}  // namespace cooperative_groups
