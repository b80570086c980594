// Directives that break their specification, each reported at its own line.
void clauses(double *a, int n) {
#pragma acc data copyni(a[0:n]) // expect: `copyni` is not a clause of `data`
  a[0] = 1;
#pragma acc enter data copyout(a[0:n]) // expect: `copyout` is not a clause of `enter data`
#pragma acc update async // expect: needs a clause that names some data
#pragma acc exit data delete(a[0:m]) // expect: `m` is not declared
#pragma acc wait async(1) async(2) // expect: `async` appears more than once
}
