! `cache` gives each block a shared-memory tile: its 32 x 8 points and a halo of one.
program heat
  implicit none
  integer, parameter :: nx = 150, ny = 90
  real(8), allocatable :: u(:, :), next(:, :)

  allocate (u(0:nx+1, 0:ny+1), next(nx, ny))
  u = 0
  u(40, 30) = 8
  call diffuse(0.125d0)
  print '(a, f4.1, a, f4.1)', 'the peak fell to', next(40, 30), ' and the total is still', sum(next)
  if (next(40, 30) /= 4 .or. sum(next) /= 8) error stop
contains
  subroutine diffuse(rate)
    real(8), intent(in) :: rate
    integer :: i, j
    !$acc parallel loop collapse(2) copyin(u) copyout(next)
    do j = 1, ny
      do i = 1, nx
        !$acc cache(u(i-1:i+1, j-1:j+1))
        next(i, j) = u(i, j) + rate*(u(i-1, j) + u(i+1, j) + u(i, j-1) + u(i, j+1) - 4*u(i, j))
      end do
    end do
  end subroutine
end program
