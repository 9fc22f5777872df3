// Drives the adapters through the scenario that argv[1] names, and prints what they allocated.
#include <cuda_runtime.h>
#include <cudnn.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

namespace ledger {
std::mutex mutex;
std::map<void *, size_t> blocks;
size_t held = 0, peak = 0, largest = 0, surplus = 0, timings = 0;
bool refusing = false;

void enter(void *owner, size_t bytes) {
  const std::lock_guard<std::mutex> lock(mutex);
  held += bytes - blocks[owner];
  blocks[owner] = bytes;
  peak = std::max(peak, held);
  largest = std::max(largest, bytes);
}

cudaError_t allocate(void **memory, size_t bytes) {
  const cudaError_t error = cudaMalloc(memory, refusing ? SIZE_MAX / 2 : bytes);
  if (error == cudaSuccess) enter(*memory, bytes);
  return error;
}

cudaError_t release(void *memory) {
  enter(memory, 0);
  return cudaFree(memory);
}

// A pool counts for the block that it hands out. What it holds beyond that is the surplus.
cudaError_t draw(void **memory, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  const cudaError_t error = cudaMallocFromPoolAsync(memory, refusing ? SIZE_MAX / 2 : bytes, pool, stream);
  if (error != cudaSuccess) return error;
  uint64_t reserved = 0;
  cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &reserved);
  enter(pool, bytes);
  const std::lock_guard<std::mutex> lock(mutex);
  surplus = std::max<size_t>(surplus, reserved - bytes);
  return error;
}

cudaError_t close(cudaMemPool_t pool) {
  enter(pool, 0);
  return cudaMemPoolDestroy(pool);
}

cudaError_t elapsed(float *milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  const std::lock_guard<std::mutex> lock(mutex);
  ++timings;
  return cudaEventElapsedTime(milliseconds, start, stop);
}
}  // namespace ledger

#define cudaMalloc ledger::allocate
#define cudaFree ledger::release
#define cudaMallocFromPoolAsync ledger::draw
#define cudaMemPoolDestroy ledger::close
#define cudaEventElapsedTime ledger::elapsed
#include "cudamend_cudnn.h"
#undef cudaMalloc
#undef cudaFree

#include "cudnn/convolution_case.h"

using namespace selftest;

const Geometry LARGE = {8, 64, 28, 64, 3, 1, 1, 1};

struct Lane {
  Handle handle;
  cudaStream_t stream;
  const ConvolutionCase<float> job;

  Lane(Geometry geometry, Pass pass, double beta) : job(geometry, pass, 1, beta) {
    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    MUST(cudnnSetStream(handle, stream));
  }
  ~Lane() { cudaStreamDestroy(stream); }
  void launch() const { job.launch(handle, 1, nullptr, 0); }
};

// More streams than workspaces, all busy at once: a shared workspace would corrupt the results.
void crowd(bool threaded) {
  int devices = 0;
  MUST(cudaGetDeviceCount(&devices));
  std::vector<std::unique_ptr<Lane>> lanes;
  for (int i = 0; i < 6; ++i) {
    MUST(cudaSetDevice(i % devices));
    lanes.emplace_back(new Lane(LARGE, PASSES[i % 3], 0));
  }
  const auto feed = [&](size_t first, size_t end) {
    for (int round = 0; round < 50; ++round)
      for (size_t i = first; i < end; ++i) {
        MUST(cudaSetDevice(i % devices));
        lanes[i]->launch();
      }
  };
  std::vector<std::thread> threads;
  for (size_t i = 0; threaded && i < lanes.size(); ++i) threads.emplace_back(feed, i, i + 1);
  for (std::thread &thread : threads) thread.join();
  if (!threaded) feed(0, lanes.size());
  for (size_t i = 0; i < lanes.size(); ++i) {
    MUST(cudaSetDevice(i % devices));
    lanes[i]->job.expect("lane" + std::to_string(i));
  }
}

void each_pass(double beta, Geometry geometry = LARGE) {
  for (Pass pass : PASSES) {
    const Lane lane(geometry, pass, beta);
    lane.launch();
    MUST(cudaGetLastError());
    lane.job.expect("alone");
  }
}

// Which choice is fastest depends on the GPU, so this one is imposed.
void sliced() {
  for (Pass pass : PASSES)
    for (Geometry geometry : {WIDE, GROUPED}) {
      const Lane lane(geometry, pass, 0.5);
      const ConvolutionCase<float> &job = lane.job;
      cudamend_problem problem = {cudamend_pass(pass), lane.handle, job.x.desc, job.filter, job.conv, job.y.desc};
      cudamend_plan *plan;
      MUST(cudamend_open_plan(&problem, &plan));
      plan->tuned = 1;
      plan->fastest = {1, 2, 32 << 20};
      MUST(cudamend_close_plan(plan, CUDNN_STATUS_SUCCESS));
      lane.launch();
      job.expect("sliced");
    }
}

void captured() {
  const Lane lane(WIDE, FORWARD, 0);
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  MUST(cudaStreamBeginCapture(lane.stream, cudaStreamCaptureModeRelaxed));
  lane.launch();
  MUST(cudaStreamEndCapture(lane.stream, &graph));
  MUST(cudaGraphInstantiate(&runnable, graph, 0));
  MUST(cudaGraphLaunch(runnable, lane.stream));
  lane.job.expect("captured");
}

// Any of them may win on some GPU.
template <typename T>
void every_engine(Geometry geometry, double beta) {
  const Handle handle;
  for (Pass pass : PASSES) {
    Values expected;
    for (int place = 0; place < CUDAMEND_TIMED_ENGINES; ++place) {
      const ConvolutionCase<T> job(geometry, pass, 1, beta);
      cudamend_problem problem = {cudamend_pass(pass), handle, job.x.desc, job.filter, job.conv, job.y.desc};
      cudamend_plan *plan;
      MUST(cudamend_open_plan(&problem, &plan));
      cudamend_trim_engine(&plan->engine, 0);
      plan->engine.adds = int(beta);
      bool ran = cudamend_load_engine(plan, handle, place, 1 << 30);
      job.for_each_group([&](T *x, T *w, T *y) {
        const cudamend_operands operands = {&job.alpha, x, w, y, &job.beta};
        ran = ran && cudamend_run_engine(plan, &problem, &operands);
      });
      MUST(cudamend_close_plan(plan, CUDNN_STATUS_SUCCESS));
      if (expected.empty()) expected = job.reference();
      if (ran) job.output().expect("engine" + std::to_string(pass), expected, product_limit<T>());
    }
  }
}

void engines() {
  for (double beta : {0, 1}) {
    for (Geometry geometry : {WIDE, Geometry{4, 32, 12, 32, 3, 2, 2, 2}, Geometry{4, 32, 12, 32, 5, 2, 1, 2}})
      every_engine<float>(geometry, beta);
    every_engine<__half>(WIDE, beta);
  }
}

// Deep enough that algorithms with a large workspace rank first.
const Geometry DEEP = {32, 256, 28, 256, 3, 1, 1, 1};

// As an old program does: it takes what the query gives for no workspace.
void ask_and_launch(const Lane &lane) {
  const ConvolutionCase<float> &job = lane.job;
  cudamend_problem problem = {cudamend_pass(job.pass), lane.handle, job.x.desc, job.filter, job.conv, job.y.desc};
  cudamend_choice choice;
  MUST(cudamend_choose(&problem, CUDNN_CONVOLUTION_FWD_NO_WORKSPACE, 0, &choice));
  job.launch(lane.handle, choice.algo, nullptr, 0);
}

// The reference is the forward algorithm that needs no workspace, since the CPU would take long.
Values plain_result() {
  const Lane lane(DEEP, FORWARD, 0);
  lane.job.launch(lane.handle, CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, nullptr, 0);
  return lane.job.y.array.values();
}

void asking() {
  const Values expected = plain_result();
  MUST(ledger::largest != 0);
  for (Pass pass : PASSES) {
    const Lane lane(DEEP, pass, 0);
    ask_and_launch(lane);
    const Values result = lane.job.output().array.values();
    if (pass == FORWARD) report("asking", result, expected, limit<float>());
    std::printf("DIGEST %llx\n", cudamend_digest(0, result.data(), result.size() * sizeof(double)));
  }
}

// The program asks for more than is free while the workspace is held, and goes on convolving.
// An idle workspace yields to any allocation, and a busy one to those that see the header.
void yielding(bool busy) {
  const Values expected = plain_result();
  const Lane lane(DEEP, FORWARD, 0);
  const auto launch = [&] { lane.job.launch(lane.handle, CUDNN_CONVOLUTION_FWD_ALGO_FFT_TILING, nullptr, 0); };
  for (int round = 0; round < 2; ++round) {
    size_t available, total;
    void *everything;
    launch();
    MUST(cudaDeviceSynchronize());
    MUST(ledger::held < 64 << 20);
    MUST(cudaMemGetInfo(&available, &total));
    for (int i = 0; busy && i < 100; ++i) launch();
    const size_t bytes = available + ledger::held / 2;
    MUST(busy ? cudamend_allocate(&everything, bytes) : cudaMalloc(&everything, bytes));
    MUST(cudaMemsetAsync(lane.job.y.data, 0, expected.size() * sizeof(float), lane.stream));
    launch();
    MUST(cudaGetLastError());
    report("after_yielding", lane.job.y.array.values(), expected, limit<float>());
    MUST(ledger::release(everything));
  }
}

// The handle is never destroyed, as in many programs.
void resetting() {
  const Lane *lane = new Lane(LARGE, FORWARD, 0);
  lane->launch();
  lane->job.expect("before_reset");
  MUST(cudaDeviceReset());
}

int main(int, char **argv) {
  const std::string scenario = argv[1];
  ledger::refusing = scenario == "no_memory";
  if (scenario == "threads" || scenario == "streams") crowd(scenario == "threads");
  if (scenario == "overwriting" || scenario == "no_memory") each_pass(0);
  if (scenario == "accumulating" || scenario == "no_memory") each_pass(1);
  if (scenario == "five_by_five") each_pass(0, {8, 96, 27, 256, 5, 2, 1, 1});
  if (scenario == "sliced") sliced();
  if (scenario == "captured") captured();
  if (scenario == "resetting") resetting();
  if (scenario == "engines") engines();
  if (scenario == "asking") asking();
  if (scenario == "yielding" || scenario == "yielding_busy") yielding(scenario == "yielding_busy");
  int devices = 0;
  MUST(cudaGetDeviceCount(&devices));
  std::printf("MEMORY %zu %zu %zu %zu %zu\n", ledger::largest, ledger::peak / devices, ledger::held, ledger::surplus,
              ledger::timings);
  return exit_status();
}
