! A procedure that a region calls becomes a device function. `energy` is private, so each thread receives its own result.
module gas
  implicit none
  real(8), parameter :: heat_capacity = 2.5d0
contains
  subroutine internal_energy(temperature, energy)
    !$omp declare target
    real(8), intent(in) :: temperature
    real(8), intent(out) :: energy
    energy = heat_capacity*temperature
  end subroutine
end module

program routines
  use gas
  implicit none
  real(8) :: temperature(40, 30), doubled(40, 30), energy
  integer :: i, j

  temperature = 300
  !$omp target teams loop collapse(2) private(energy) map(to: temperature) map(from: doubled)
  do j = 1, 30
    do i = 1, 40
      call internal_energy(temperature(i, j), energy)
      doubled(i, j) = 2*energy
    end do
  end do
  print '(a, f7.1)', 'every cell holds', doubled(40, 30)
  if (any(doubled /= 1500)) error stop
end program
