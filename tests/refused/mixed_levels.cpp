// Every thread must call a vector routine, and only one may call a sequential one, so a call cannot be left open.
struct Row {
#pragma acc routine vector
  void operator()(int *cells) const {
#pragma acc loop vector
    for (int i = 0; i < 100; i++) cells[i]++;
  }
};

struct Corner {
  void operator()(int *cells) const { cells[0]++; }
};

template <class Work> void for_rows(Work work, int *cells) {
#pragma acc parallel loop gang copy(cells[0:1000])
  for (int row = 0; row < 10; row++) work(cells + 100 * row);  // expect: may reach both
}

int main() {
  int cells[1000] = {};
  for_rows(Row(), cells);
  for_rows(Corner(), cells);
}
