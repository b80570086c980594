// A region that stays on the host leaves its private variables as the device does, also for the rest of the region.
#include <assert.h>

static void run(int offload) {
  int count = 3, kept = 7, rounds = 0, sums[4] = {0}, work[2] = {5, 6}, *row = work;
#pragma acc parallel num_gangs(1) copy(rounds, sums, kept) if(offload)
  {
    for (int round = 0; round < count; round++)
#pragma acc loop private(count, kept)
      for (int i = 0; i < 4; i++) {
        count = 0, kept = i;
        sums[i] += kept + count + 1;
      }
    rounds = count;
  }
  assert(rounds == 3 && count == 3 && kept == 7 && sums[3] == 12);

#pragma acc parallel num_gangs(1) copy(sums) if(offload)
  {
    const int length = 2;
#pragma acc loop private(row[0:length])
    for (int i = 0; i < 4; i++) {
      row[0] = row[length - 1] = i;
      sums[i] = row[0] + row[1];
    }
  }
  assert(work[0] == 5 && work[1] == 6 && sums[3] == 6);
}

int main(void) {
  run(1);
  run(0);
}
