! do concurrent on its own, within data regions, under directives, and with locality.
! test-flags: -stdpar -acc
program do_concurrent
  implicit none
  integer, parameter :: nx = 131, ny = 57
  real(8), allocatable :: u(:,:), v(:,:), columns(:)
  real(8) :: t, total, largest
  integer :: i, j

  allocate(u(0:nx+1, ny), v(nx, ny), columns(ny))
  i = -5
  !$acc enter data create(u, v)
  do concurrent (j = 1:ny, i = 0:nx+1)
    u(i, j) = i*i - j
  end do
  do concurrent (i = 1:nx, j = 1:ny, mod(i + j, 2) == 0) local(t) shared(u, v)
    t = u(i-1, j) + u(i+1, j)
    v(i, j) = t - 2*u(i, j)
  end do
  !$acc kernels
  do concurrent (j = 1:ny)
    do concurrent (i = 1 + mod(j, 2):nx:2)
      v(i, j) = -1
    end do
  end do
  !$acc end kernels
  total = 0; largest = -1
  !$acc parallel loop reduction(+: total)
  do concurrent (j = 1:ny, i = 1:nx)
    if (v(i, j) < 0) cycle
    total = total + v(i, j)
  end do
  do concurrent (j = ny:1:-1) &
      reduce(max: largest)
    columns(j) = sum(v(:, j))
    largest = max(largest, columns(j))
  end do
  !$acc exit data copyout(v) delete(u)

  if (i /= -5) error stop 'an index is local to its loop'
  if (any(v /= reshape([((merge(2, -1, mod(i + j, 2) == 0), i = 1, nx), j = 1, ny)], shape(v)))) error stop 'values'
  if (total /= 2*count(v > 0) .or. any(columns /= sum(v, 1))) error stop 'sums'
  if (largest /= maxval(columns)) error stop 'reduce'
  print '(a)', 'ok'
end program
