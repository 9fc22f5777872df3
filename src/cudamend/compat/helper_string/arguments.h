/* NVIDIA's own header wins where the CUDA samples are on the include path. */
#ifdef __has_include
#if __has_include(<helper_string.h>)
#define CUDAMEND_REAL_HELPER_STRING
#endif
#endif
#ifdef CUDAMEND_REAL_HELPER_STRING
#include <helper_string.h>
#else
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <fstream>
#include <string>

#ifndef EXIT_WAIVED
#define EXIT_WAIVED 2
#endif

/* What follows `name` in the last argument that is `-name` or `--name=value`, in any case. */
inline const char *cudamend_option(int argc, const char **argv, const char *name) {
  for (int at = argc - 1; at > 0; --at) {
    const char *word = argv[at] + strspn(argv[at], "-"), *wanted = name;
    while (*wanted && tolower((unsigned char)*word) == tolower((unsigned char)*wanted)) ++word, ++wanted;
    if (*wanted) continue;
    if (*word == '=') return word + 1;
    if (!*word || (wanted > name && wanted[-1] == '=')) return word;
  }
  return NULL;
}

inline bool checkCmdLineFlag(int argc, const char **argv, const char *name) {
  return cudamend_option(argc, argv, name) != NULL;
}

inline int getCmdLineArgumentInt(int argc, const char **argv, const char *name) {
  const char *value = cudamend_option(argc, argv, name);
  return value ? atoi(value) : 0;
}

inline float getCmdLineArgumentFloat(int argc, const char **argv, const char *name) {
  const char *value = cudamend_option(argc, argv, name);
  return value ? (float)atof(value) : 0.0f;
}

inline bool getCmdLineArgumentString(int argc, const char **argv, const char *name, char **value) {
  *value = const_cast<char *>(cudamend_option(argc, argv, name));
  return *value != NULL;
}

/* Looks in the working folder and beside the program, and in `data` under each. The caller frees it. */
inline char *sdkFindFilePath(const char *name, const char *program) {
  const std::string path = program ? program : "", home = path.substr(0, path.find_last_of("/\\") + 1);
  const std::string folders[] = {"./", "./data/", "../data/", home, home + "data/"};
  for (size_t at = 0; at < sizeof folders / sizeof *folders; ++at) {
    const std::string file = folders[at] + name;
    if (std::ifstream(file.c_str()).good()) return strcpy((char *)malloc(file.size() + 1), file.c_str());
  }
  return NULL;
}
#endif
