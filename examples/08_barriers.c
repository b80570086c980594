// A team's array lives in shared memory, and its barrier is __syncthreads(). Put the barrier under `if (me > 0)` and
// `pragmalift check` names the condition.
#include <omp.h>
#include <stdio.h>

enum { TEAMS = 4, THREADS = 64 };

int main(void) {
  int values[TEAMS][THREADS];
  for (int team = 0; team < TEAMS; team++)
    for (int at = 0; at < THREADS; at++) values[team][at] = at;

#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS)
  {
    int staged[THREADS];
#pragma omp parallel
    {
      const int team = omp_get_team_num(), me = omp_get_thread_num();
      staged[me] = values[team][me];
#pragma omp barrier
      values[team][me] = staged[THREADS - 1 - me];
    }
  }
  printf("each row now starts with %d\n", values[TEAMS - 1][0]);
  return values[TEAMS - 1][0] != THREADS - 1;
}
