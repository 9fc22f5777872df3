/* requires: workspace */
/* What tuning chose, kept for later runs in a file with one line for each shape. Lines are only
 * appended, so programs can share it. Without a file that can be written, each run tunes anew. */
#if CUDNN_MAJOR >= 7
#include <stdio.h>
#ifdef _WIN32
#include <direct.h>
#define cudamend_make_folder(path) _mkdir(path)
#else
/* Declared here because sys/stat.h would take the name `stat`, which programs use for a status. */
#ifdef __cplusplus
extern "C"
#endif
int cudamend_mkdir(const char *path, unsigned mode) __asm__("mkdir");
#define cudamend_make_folder(path) cudamend_mkdir(path, 0777)
#endif
#ifdef _MSC_VER
#pragma warning(push)
#pragma warning(disable : 4996)
#endif

#define CUDAMEND_NO_ENGINE (-1)

typedef struct {
  int algo, slices, engine;
} cudamend_verdict;

CUDAMEND_INLINE unsigned long long cudamend_digest(unsigned long long hash, const void *data, size_t bytes) {
  size_t i;
  for (i = 0; i < bytes; ++i) hash = (hash ^ ((const unsigned char *)data)[i]) * 1099511628211ull;
  return hash;
}

/* Stands for all that a verdict depends on. The first fact changes with the meaning of a line. */
CUDAMEND_INLINE unsigned long long cudamend_verdict_key(const cudamend_plan *plan, size_t limit) {
  const size_t facts[] = {1, limit, (size_t)plan->engine.adds, cudnnGetVersion(), cudnnGetCudartVersion(),
                          (size_t)cudamend_attribute(cudaDevAttrComputeCapabilityMajor),
                          (size_t)cudamend_attribute(cudaDevAttrComputeCapabilityMinor),
                          (size_t)cudamend_attribute(cudaDevAttrMultiProcessorCount),
                          (size_t)cudamend_attribute(cudaDevAttrL2CacheSize),
                          (size_t)cudamend_attribute(cudaDevAttrGlobalMemoryBusWidth)};
  return cudamend_digest(cudamend_digest(14695981039346656037ull, facts, sizeof facts), &plan->shape,
                         sizeof plan->shape);
}

/* NULL if there is none. Mode "a" creates it. */
CUDAMEND_INLINE FILE *cudamend_open_verdicts(const char *mode) {
  const char *const places[][2] = {{"CUDAMEND_TUNE_FILE", ""},
                                   {"CUDAMEND_HOME", "/tuning.txt"},
#ifdef _WIN32
                                   {"LOCALAPPDATA", "/cudamend/tuning.txt"}};
#else
                                   {"XDG_CACHE_HOME", "/cudamend/tuning.txt"},
                                   {"HOME", "/.cache/cudamend/tuning.txt"}};
#endif
  char path[4096], *slash;
  size_t i;
  for (i = 0; i < sizeof places / sizeof *places; ++i) {
    const char *start = getenv(places[i][0]);
    if (!start || !*start) continue;
    if (strlen(start) + strlen(places[i][1]) >= sizeof path) return NULL;
    strcat(strcpy(path, start), places[i][1]);
    for (slash = strchr(path + 1, '/'); slash && *mode == 'a'; slash = strchr(slash + 1, '/')) {
      *slash = 0;
      cudamend_make_folder(path);
      *slash = '/';
    }
    return fopen(path, mode);
  }
  return NULL;
}

/* The last whole line with this key counts. */
CUDAMEND_INLINE int cudamend_recall(unsigned long long key, cudamend_verdict *verdict) {
  FILE *file = cudamend_open_verdicts("r");
  char line[128], end;
  int found = 0;
  if (!file) return 0;
  while (fgets(line, sizeof line, file)) {
    unsigned long long read_key;
    cudamend_verdict read;
    if (sscanf(line, "%16llx %2d %2d %2d%c", &read_key, &read.algo, &read.slices, &read.engine, &end) == 5 &&
        read_key == key && end == ';') {
      *verdict = read;
      found = 1;
    }
  }
  fclose(file);
  return found;
}

CUDAMEND_INLINE void cudamend_record(unsigned long long key, cudamend_verdict verdict) {
  FILE *file = cudamend_open_verdicts("a");
  if (!file) return;
  fprintf(file, "%016llx %d %d %d;\n", key, verdict.algo, verdict.slices, verdict.engine);
  fclose(file);
}

#ifdef _MSC_VER
#pragma warning(pop)
#endif
#endif
