// One block on the CPU, with its lanes as far apart as the barriers allow: each runs alone until it must wait.
// A barrier that names a lane which never comes ends the program.
#pragma once
#include <ucontext.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <vector>

#define __CUDACC__
#define __CUDACC_VER_MAJOR__ 13
#define __global__
#define __device__
#define __forceinline__ inline
#define __shared__ static

struct Index { unsigned x; } threadIdx, blockDim;

namespace drifting {
enum State { running, at_warp_barrier, at_block_barrier, gone };
struct Lane {
  ucontext_t context;
  State state;
  unsigned mask, vote;
  char stack[1 << 16];
};
std::vector<Lane> lanes;
ucontext_t scheduler;
std::function<void()> kernel;

unsigned wait(State state, unsigned mask, bool holds) {
  Lane &lane = lanes[threadIdx.x];
  const unsigned own = 1u << threadIdx.x % 32;
  if (!(mask & own)) std::puts("a lane is not in its own mask"), std::exit(1);
  lane.state = state, lane.mask = mask, lane.vote = holds ? own : 0;
  swapcontext(&lane.context, &scheduler);
  return lane.vote;
}

// Lets the lanes that wait with lane `first` go on, if all have come.
void release(unsigned first) {
  const State state = lanes[first].state;
  const unsigned mask = lanes[first].mask;
  std::vector<Lane *> group;
  unsigned votes = 0;
  for (unsigned i = 0; i < lanes.size(); ++i) {
    const bool is_named = state == at_block_barrier || (i / 32 == first / 32 && mask >> i % 32 & 1);
    if (!is_named || lanes[i].state == gone) continue;
    if (lanes[i].state != state || lanes[i].mask != mask) return;
    group.push_back(&lanes[i]);
    votes |= lanes[i].vote;
  }
  for (Lane *lane : group) lane->state = running, lane->vote = votes;
}

// The lowest lane that can run goes first, or the highest where REVERSED is set.
void launch(unsigned threads, std::function<void()> body) {
  kernel = body, blockDim.x = threads;
  lanes = std::vector<Lane>(threads);
  for (Lane &lane : lanes) {
    getcontext(&lane.context);
    lane.context.uc_stack.ss_sp = lane.stack, lane.context.uc_stack.ss_size = sizeof lane.stack;
    makecontext(&lane.context, [] { kernel(), wait(gone, ~0u, false); }, 0);
  }
  for (unsigned turn = 0; turn < threads; ++turn) {
    threadIdx.x = std::getenv("REVERSED") ? threads - 1 - turn : turn;
    if (lanes[threadIdx.x].state != running) continue;
    swapcontext(&scheduler, &lanes[threadIdx.x].context);
    for (unsigned i = 0; i < threads; ++i)
      if (lanes[i].state == at_warp_barrier || lanes[i].state == at_block_barrier) release(i);
    turn = -1;
  }
  for (Lane &lane : lanes)
    if (lane.state != gone) std::puts("deadlock"), std::exit(1);
}
}  // namespace drifting

void __syncthreads() { drifting::wait(drifting::at_block_barrier, ~0u, false); }
void __syncwarp(unsigned mask) { drifting::wait(drifting::at_warp_barrier, mask, false); }
unsigned __ballot_sync(unsigned mask, bool holds) { return drifting::wait(drifting::at_warp_barrier, mask, holds); }
unsigned __activemask() { return 1u << threadIdx.x % 32; }

enum { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
void cudaMalloc(float **memory, size_t bytes) { *memory = static_cast<float *>(std::malloc(bytes)); }
void cudaMemcpy(void *to, const void *from, size_t bytes, int) { std::memcpy(to, from, bytes); }
void cudaMemset(void *to, int byte, size_t bytes) { std::memset(to, byte, bytes); }
