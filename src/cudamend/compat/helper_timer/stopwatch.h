/* NVIDIA's own header wins where the CUDA samples are on the include path. */
#ifdef __has_include
#if __has_include(<helper_timer.h>)
#define CUDAMEND_REAL_HELPER_TIMER
#endif
#endif
#ifdef CUDAMEND_REAL_HELPER_TIMER
#include <helper_timer.h>
#else
#include <chrono>
#include <cstddef>

/* Times are in milliseconds. */
class StopWatchInterface {
  typedef std::chrono::steady_clock Clock;
  Clock::time_point started;
  double total;
  int sessions;
  bool running;

  double current() const {
    return running ? std::chrono::duration<double, std::milli>(Clock::now() - started).count() : 0;
  }

 public:
  StopWatchInterface() : total(0), sessions(0), running(false) {}
  void start() { started = Clock::now(), running = true; }
  void stop() { total += current(), sessions += running, running = false; }
  void reset() { total = 0, sessions = 0, started = Clock::now(); }
  float getTime() const { return (float)(total + current()); }
  float getAverageTime() const { return sessions ? (float)(total / sessions) : 0.0f; }
};

inline bool sdkCreateTimer(StopWatchInterface **timer) {
  *timer = new StopWatchInterface;
  return true;
}

inline bool sdkDeleteTimer(StopWatchInterface **timer) {
  delete *timer;
  *timer = NULL;
  return true;
}

inline bool sdkStartTimer(StopWatchInterface **timer) {
  if (*timer) (*timer)->start();
  return true;
}

inline bool sdkStopTimer(StopWatchInterface **timer) {
  if (*timer) (*timer)->stop();
  return true;
}

inline bool sdkResetTimer(StopWatchInterface **timer) {
  if (*timer) (*timer)->reset();
  return true;
}

inline float sdkGetTimerValue(StopWatchInterface **timer) { return *timer ? (*timer)->getTime() : 0.0f; }

inline float sdkGetAverageTimerValue(StopWatchInterface **timer) {
  return *timer ? (*timer)->getAverageTime() : 0.0f;
}
#endif
