// Nothing says how much data a pointer reaches.
void send(double *a) {
#pragma omp target enter data map(to: a[2:]) // expect: the length of `a[2:]` is not known
}
