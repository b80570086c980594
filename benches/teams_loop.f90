! Times one loop that calls a routine under two spellings, at 192^3 points. Prints the best of 50 runs, in microseconds.
module material
  implicit none
contains
  subroutine stiffness(strain, modulus)
    !$omp declare target
    real(8), intent(in) :: strain
    real(8), intent(out) :: modulus
    modulus = 5 - 3*strain
  end subroutine
end module

program teams_loop
  use material
  implicit none
  integer, parameter :: n = 192
  real(8), allocatable :: strain(:, :, :), stress(:, :, :)
  real(8) :: modulus, best(2)
  integer(8) :: started, ended, rate
  integer :: i, j, k, run, spelling

  allocate (strain(n, n, n), stress(n, n, n))
  call random_number(strain)
  best = huge(best)
  !$omp target data map(to: strain) map(from: stress)
  do run = 1, 50
    do spelling = 1, 2
      call system_clock(started, rate)
      if (spelling == 1) then
        !$omp target teams loop collapse(3) private(modulus)
        do k = 1, n; do j = 1, n; do i = 1, n
          call stiffness(strain(i, j, k), modulus)
          stress(i, j, k) = modulus*strain(i, j, k)
        end do; end do; end do
      else
        !$omp target teams distribute parallel do collapse(3) private(modulus)
        do k = 1, n; do j = 1, n; do i = 1, n
          call stiffness(strain(i, j, k), modulus)
          stress(i, j, k) = modulus*strain(i, j, k)
        end do; end do; end do
      end if
      call system_clock(ended)
      best(spelling) = min(best(spelling), 1d6*(ended - started)/rate)
    end do
  end do
  !$omp end target data
  if (any(abs(stress - (5 - 3*strain)*strain) > 1d-14)) error stop 'wrong result'
  print '(a, f8.1)', 'teams loop                  ', best(1)
  print '(a, f8.1)', 'teams distribute parallel do', best(2)
end program
