// Device code keeps C's meaning where C++ differs: conversions, keywords as names, initialisers and library types.
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <float.h>
#include <string.h>

enum { N = 1237, RESULTS = 16 };
typedef enum { COLD, WARM = 4, HOT } heat;
enum tilt { LEFT = -1, LEVEL, RIGHT };

typedef struct { float x, y, z; } float3;
struct node { struct corner { int row, column; } at; int class; union { int whole; float part; }; struct node *next; };
struct range { int low, high; double weights[3]; };
static const double SCALE = 0.25;
static const int PRIMES[] = {2, 3, 5, 7, 11};

static inline int min(int a, int b) { return a < b ? a : b; }
static double norm(float3 v) { return v.x * v.x + v.y * v.y + v.z * v.z; }
static int first_byte(const void *data) {
  const unsigned char *bytes = data;
  return bytes[0];
}
static int width(struct range range) { return range.high - range.low; }

static int jump(int i) {
  if (i % 2) goto delete;
  int half = i / 2;
  i = half + 1;
delete:
  switch (i % 3) {
  case 0:
    i += 10;
    int extra = i * 2;
    return extra;
  default:
    return i;
  }
}

static void results_for(int i, const float *restrict values, struct node *nodes, double *restrict out) {
  int new = i % 7, this = 3, template = new + this;
  _Bool odd = i & 1;
  bool large = i > 100;
  heat level = i % 2 ? WARM : COLD;
  enum tilt tilt = i % 3 - 1;
  struct range wide = {.high = i + 4, .weights[1] = i, 2.5, .low = 1};
  int sparse[] = {[3] = i, [1] = 7};
  double flat[2][2] = {i, 1, 2, i};
  char word[] = "a\tb";
  level++;
  out[0] = template + odd + large;
  out[1] = level + (tilt < LEVEL);
  out[2] = width(wide) + wide.weights[0] + wide.weights[1] + wide.weights[2];
  out[3] = sparse[0] + sparse[1] + sparse[3] + sizeof sparse / sizeof sparse[0] + flat[1][1] + sizeof word + word[i % 4];
  out[4] = sqrt(values[i]);
  out[5] = min(i, 40) + norm((float3){i % 5, .z = 2});
  out[6] = first_byte(&i) + (size_t)(i) * 2 + (int64_t)-i + (uint8_t)~i;
  out[7] = nodes[i].at.row + nodes[i].class + nodes[i].whole;
  out[8] = jump(i);
  out[9] = SCALE * PRIMES[i % 5];
  out[10] = pow(i % 4, 2) + fmax(i, 3) + isnan(values[i]) + (values[i] < DBL_MAX);
  out[11] = _Generic(values[i], float: 1, double: 2, default: 3) + offsetof(struct range, weights);
  out[12] = ({ __typeof__(i) twice = 2 * i; twice + 1; });
  out[13] = width((struct range){.low = -i});
  static double weights[] = {0.5, 1.5};
  out[15] = weights[i % 2];
}

int main(void) {
  typedef struct { int sum; } pair;
  static float values[N];
  static struct node nodes[N];
  static double got[N][RESULTS];
  static pair pairs[N];
  int table[9] = {0};
  void *untyped = values;
  for (int i = 0; i < N; i++) values[i] = 2.0f + i, nodes[i] = (struct node){{i, 1}, 5, {i * 3}, NULL};

#pragma acc parallel loop copyin(values, nodes) copy(got, pairs)
  for (int i = 0; i < N; i++) {
    float *typed = untyped;
    pair mine = {i};
    results_for(i, typed, nodes, got[i]);
    got[i][14] = sizeof table + sizeof(table) / sizeof(int);
    pairs[i] = mine;
  }

  for (int i = 0; i < N; i++) {
    double want[RESULTS] = {[14] = sizeof table + 9};
    results_for(i, values, nodes, want);
    for (int k = 0; k < RESULTS; k++)
      if (fabs(got[i][k] - want[k]) > 1e-12) return printf("result %d of %d: %.17g, not %.17g\n", k, i, got[i][k], want[k]), 1;
    if (pairs[i].sum != i) return printf("pair %d holds %d\n", i, pairs[i].sum), 1;
  }
  puts("ok");
}
