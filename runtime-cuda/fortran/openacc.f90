! The OpenACC 3.3 runtime library. The module and the include file declare the same things.
module openacc
  implicit none
  include "openacc_lib.h"
end module openacc
