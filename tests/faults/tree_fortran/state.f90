module state
  integer :: n
  real, allocatable :: u(:)
contains
  subroutine create(cells)
    integer :: cells
    n = cells
    allocate(u(n))
    u = 0
    !$omp target enter data map(to: u)
  end subroutine

  subroutine fetch
    !$omp target update from(u)
  end subroutine
end module
