// Counts failed expectations, so that a program can go on to its later checks.
#include <stdio.h>
#include <stdlib.h>

static int failures;

#define EXPECT(condition) \
  do { \
    if (!(condition) && failures++ < 20) printf("line %d: %s\n", __LINE__, #condition); \
  } while (0)

static int verdict(void) {
  if (!failures) puts("ok");
  return failures != 0;
}
