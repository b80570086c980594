module solver
  use state
contains
  subroutine advance
    !$omp target teams loop
    do i = 1, n
      u(i) = u(i) + 1
    end do
  end subroutine
end module
