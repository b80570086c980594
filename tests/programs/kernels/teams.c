// OpenMP's teams and threads, as a program that counts them sees them.
#include <omp.h>

#include "check.h"

enum { TEAMS = 3, THREADS = 40, N = 503 };

#pragma omp declare target
static void orphaned(int *cells, int *sizes) {
#pragma omp for
  for (int i = 0; i < N; i++) cells[i] += 1;
#pragma omp single
  *sizes += omp_get_num_threads() * cells[N - 1];
}
#pragma omp end declare target

static void cuda_style(void) {
  int reversed[TEAMS][THREADS], outside[TEAMS];
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS)
  {
    int staged[THREADS];
    outside[omp_get_team_num()] = omp_get_num_threads() + 10 * omp_get_num_teams();
#pragma omp parallel
    {
      const int me = omp_get_thread_num(), all = omp_get_num_threads();
      staged[me] = me + 100 * omp_get_team_num();
#pragma omp barrier
      reversed[omp_get_team_num()][me] = staged[all - 1 - me];
    }
  }
  for (int team = 0; team < TEAMS; team++) {
    EXPECT(outside[team] == 1 + 10 * TEAMS);
    for (int me = 0; me < THREADS; me++) EXPECT(reversed[team][me] == THREADS - 1 - me + 100 * team);
  }
}

static void teams_of_several_sizes(int few, int never) {
  int cells[N] = {0}, sizes = 0, sum = 0, guarded = 0, order[3] = {0};
#pragma omp target map(sizes, sum, guarded)
  {
    orphaned(cells, &sizes);
#pragma omp parallel num_threads(few) reduction(+ : sum)
    {
      int passed = omp_get_thread_num();
      orphaned(cells, &sizes);
#pragma omp single copyprivate(passed)
      passed = 7;
      sum += passed;
    }
#pragma omp parallel num_threads(THREADS)
    {
      orphaned(cells, &sizes);
#pragma omp critical
      guarded = guarded * 1 + 2;
#pragma omp masked filter(5)
      order[0] = omp_get_thread_num();
#pragma omp sections
      {
#pragma omp section
        order[1]++;
#pragma omp section
        order[2]++;
      }
    }
#pragma omp parallel if (never)
    orphaned(cells, &sizes);
  }
  for (int i = 0; i < N; i++) EXPECT(cells[i] == 4);
  EXPECT(sizes == 1 + 2 * few + 3 * THREADS + 4 && sum == 7 * few && guarded == 2 * THREADS);
  EXPECT(order[0] == 5 && order[1] == 1 && order[2] == 1);
}

static void schedules(void) {
  int team_of[N], thread_of[N];
#pragma omp target teams distribute parallel for num_teams(TEAMS) num_threads(4) dist_schedule(static, 24) schedule(static, 3)
  for (int i = 0; i < N; i++) team_of[i] = omp_get_team_num(), thread_of[i] = omp_get_thread_num();
  for (int i = 0; i < N; i++) EXPECT(team_of[i] == i / 24 % TEAMS && thread_of[i] == i % 24 / 3 % 4);
}

static void last_values(int n) {
  int i, j, last = -1, both = 5, stepped = 2, prefix = 0, prefixes[N], found = 0;
#pragma omp target teams distribute parallel for collapse(2) lastprivate(i, j, last)
  for (j = 0; j < 7; j++)
    for (i = n; i > 0; i -= 2) {
      last = i * j;
      if (i % 3) continue;
    }
  EXPECT(j == 7 && i == -1 && last == 6);
#pragma omp target parallel for firstprivate(both) lastprivate(both) linear(stepped : 3) map(both, stepped)
  for (int k = 0; k < n; k++) {
    if (k == n - 1) both += stepped;
    stepped += 3;
  }
  EXPECT(both == 7 + 3 * (n - 1) && stepped == 2 + 3 * n);
#pragma omp target parallel for reduction(inscan, + : prefix)
  for (int k = 0; k < n; k++) {
    prefix += k;
#pragma omp scan inclusive(prefix)
    prefixes[k] = prefix;
  }
  for (int k = 0; k < n; k++) EXPECT(prefixes[k] == k * (k + 1) / 2);
#pragma omp target map(from : found)
  {
    int count = 0, seen = 0;
#pragma omp parallel for
    for (int k = 0; k < n; k++) {
#pragma omp atomic
      count++;
      if (k == 300) seen = 1;
    }
    found = count + seen;
  }
  EXPECT(found == n + 1);
}

// A task changes its own copy of a thread's variable, and the original of one that the team shares.
static void tasks(void) {
  int kept = 0, shared = 0;
#pragma omp target map(kept, shared)
#pragma omp parallel num_threads(THREADS)
#pragma omp single
  {
    int own = 3;
#pragma omp task
    shared = ++own;
#pragma omp taskwait
    kept = own;
  }
  EXPECT(kept == 3 && shared == 4);
}

int main(void) {
  tasks();
  cuda_style();
  teams_of_several_sizes(7, 0);
  schedules();
  last_values(N);
  return verdict();
}
