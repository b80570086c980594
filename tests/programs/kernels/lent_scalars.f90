! A scalar that a callee may change keeps its value where the callee reads it first, and is private where it does not.
! test-flags: -fopenacc -fopenmp
module helpers
contains
  subroutine clamp_and_add(amount, total)
    !$acc routine seq
    integer :: amount, total
    if (amount < 0) amount = 0
    total = total + amount
  end subroutine

  subroutine square(value, result)
    !$acc routine seq
    integer :: value, result
    result = value * value
  end subroutine
end module

program lent_scalars
  use helpers
  implicit none
  integer :: totals(300, 7), amount, i, j, squared
  character :: letter = 'a'

  totals = 1
  amount = 4
  !$acc parallel loop gang
  do j = 1, 7
    !$acc loop vector
    do i = 1, 300
      call clamp_and_add(amount, totals(i, j))
      call square(j, squared)
      totals(i, j) = totals(i, j) + squared
    end do
  end do
  do j = 1, 7
    if (any(totals(:, j) /= 5 + j * j)) error stop 1
  end do
  !$omp target teams distribute parallel do defaultmap(tofrom: scalar)
  do i = 1, 300
    if (i == 77) letter = 'b'
  end do
  if (letter /= 'b') error stop 2

  !$omp target parallel loop map(tofrom: i)
  do i = 1, 300, 7
    totals(i, 1) = 0
  end do
  if (i /= 302) error stop 3
  print '(a)', 'ok'
end program
