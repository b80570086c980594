! The last association of a private pointer would be a device address.
subroutine last_row(plane, n)
  integer :: n, j
  real, target :: plane(n, n)
  real, pointer :: row(:)
  ! expect-next: `lastprivate` of the pointer `row`
  !$omp target teams distribute parallel do lastprivate(row)
  do j = 1, n
    row => plane(:, j)
    row(1) = j
  end do
end subroutine
