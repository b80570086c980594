static void @NAME@(int n, int m, int l, int p, int w, void *first, void *second, void *third, long *results) {
ARRAY(a) = first;
ARRAY(b) = second;
ARRAY(c) = third;
int i, j, k, q;
long s1 = 5, s2 = -3, h[7] = {0}@LOCALS@;
@REGION@
memcpy(results, h, sizeof h);
results[7] = s1, results[8] = s2;
}

