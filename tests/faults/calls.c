double total;
#pragma acc declare create(total)

static void add(double *sum, double x) { *sum += x; }
static void add_safely(double *sum, double x) {
#pragma acc atomic
  *sum += x;
}
static void tally(double x) { total += x; }
static void relax(double *to, const double *from, int i) { to[i] = from[i - 1] + from[i + 1]; }
static void powers(double *w, double x) { for (int k = 0; k < 4; k++) w[k] = k * x; }
static double norm(const double *w) { return w[0] * w[0] + w[1] * w[1]; }
static void raise(int *flag, int value) { *flag = value; }
static void clamp(int *least, double *x) {
  if (*least < 0) *least = 0;
  *x += *least;
}
static void clear(double *w) { for (int k = 0; k < 4; k++) *w++ = 0; }
static int cell(int i, int j, int n) { return j * n + i; }

void races(int n, double *a, double *b, int *flag) {
  double w[4];
#pragma acc parallel loop present(a, b)
  for (int i = 0; i < n; i++) add(&b[0], a[i]);  // error: missing-reduction
#pragma acc parallel loop present(a)
  for (int i = 0; i < n; i++) tally(a[i]);  // error: missing-reduction
#pragma acc parallel loop present(a)
  for (int i = 1; i < n - 1; i++) relax(a, a, i);  // error: loop-dependence
#pragma acc parallel loop present(a)
  for (int i = 0; i < n; i++) {
    powers(w, a[i]);  // error: shared-write
    a[i] = norm(w);
  }
#pragma acc parallel loop present(a)
  for (int j = 1; j < n; j++)
    for (int i = 0; i < n; i++) a[cell(i, j, n)] = a[cell(i, j - 1, n)];  // error: loop-dependence
#pragma acc parallel loop present(a)
  for (int j = 1; j < n; j++) {
    double *row = &a[j * n], *above = row - n;
    for (int i = 0; i < n; i++) row[i] = above[i];  // error: loop-dependence
  }

#pragma acc parallel loop present(a, b, flag) private(w)
  for (int i = 1; i < n - 1; i++) {
    add(&b[i], a[i]);
    add_safely(&b[0], a[i]);
    relax(b, a, i);
    powers(w, a[i]);
    raise(flag, n);
    clamp(&flag[1], &b[i]);
    b[i] = norm(w);
  }
#pragma acc parallel loop present(a)
  for (int i = 0; i < n; i++) powers(a + 4 * i, i);
}

void histograms(int n, const double *x, const unsigned char *pixel, const int *order, int *counts) {
#pragma acc parallel loop present(x, counts)
  for (int i = 0; i < n; i++) {
    int bin = x[i] * 16;
    counts[bin]++;  // warning: missing-reduction
  }
#pragma acc parallel loop present(pixel, counts)
  for (int i = 0; i < n; i++) counts[pixel[i]]++;  // warning: missing-reduction

#pragma acc parallel loop present(pixel, counts)
  for (int i = 0; i < n; i++) counts[256 * i + pixel[i]]++;
#pragma acc parallel loop present(order, counts)
  for (int i = 0; i < n; i++) counts[order[i]]++;
}

void privates(int n, double *a) {
  double w[4], t;
  struct { double x, y; } d;
#pragma acc parallel loop present(a) private(w)
  for (int i = 0; i < n; i++) a[i] = norm(w);  // error: unset-private
#pragma acc parallel loop present(a) private(w, d)
  for (int i = 0; i < n; i++) {
    w[0] = w[1] = a[i];
    a[i] = w[0] + w[2];  // error: unset-private
    a[i] += d.x;  // error: unset-private
  }

#pragma acc parallel loop present(a) private(w, t)
  for (int i = 0; i < n; i++) {
    clear(w);
    for (int k = 0; k < 8; k++)
      if (k == 4) t = k;
    a[i] = norm(w) + t;
  }
}

void sections(int n, double *a, double *b) {
#pragma acc parallel loop copyin(a[0:n]) copy(b[0:n])
  for (int i = 1; i < n; i++) relax(b, a, i);  // error: outside-section
#pragma acc parallel loop copyin(a[0:n + 1]) copy(b[0:n])
  for (int i = 1; i < n; i++) relax(b, a, i);
  int all = 1;
#pragma acc parallel loop copyin(a[0:n - 1]) reduction(&& : all)
  for (int i = 0; i < n; i++) all = all && a[i] > 0;  // warning: outside-section
}
