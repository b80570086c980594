! Array syntax, where, forall and the array intrinsics under kernels, each against the host's own result.
program array_syntax
  implicit none
  integer, parameter :: n = 1031, m = 37
  integer, parameter :: weights(-1:1) = [3, 5, 7], table(2, 3) = reshape([1, 2, 3, 4, 5, 6], [2, 3])
  real(8), allocatable :: a(:), b(:), grid(:,:), rows(:), turned(:,:)
  real(8), allocatable :: want_a(:), want_b(:), want_grid(:,:)
  integer :: order(n), i, j, positives, place(2), spot
  real(8) :: total, largest, inner
  logical :: some, every

  allocate(a(0:n-1), b(n), grid(-2:n-3, m), rows(m), turned(m, n))
  a = [(mod(i*i, 97) - 40, i = 1, n)]
  order = [(mod(7*i, n) + 1, i = 1, n)]
  grid = reshape([(mod(13*i, 101) - 50, i = 1, n*m)], [n, m])
  want_a = a; want_grid = grid

  want_b = 2*want_a + want_a(n-1:0:-1)
  want_a(1:) = want_a(:n-2) + want_b(order(2:))
  want_a = want_a - want_a(5)
  want_grid(:, 2:m:2) = want_grid(:, 1:m-1:2) + spread(want_b, 2, m/2)
  !$acc kernels
  b = 2*a + a(n-1:0:-1)
  a(1:) = a(:n-2) + b(order(2:))
  a = a - a(5)
  grid(:, 2:m:2) = grid(:, 1:m-1:2) + spread(b, 2, m/2)
  !$acc end kernels
  call compare('assignment')

  where (want_a > 10)
    want_a = -want_a
    want_b = want_a + 1
  elsewhere (want_a < -30)
    want_b = 0
  elsewhere
    want_b = want_b + 2
  end where
  where (want_b > 0) want_b = cshift(want_b, 3) + eoshift(want_b, -2)
  forall (i = 2:n, want_b(i) /= 0) want_b(i) = want_b(i-1) + weights(mod(i, 3) - 1)
  forall (i = 1:m, j = 1:m) want_grid(i, j) = want_grid(j, i) + table(2, 1 + mod(j, 3))
  !$acc kernels
  where (a > 10)
    a = -a
    b = a + 1
  elsewhere (a < -30)
    b = 0
  elsewhere
    b = b + 2
  end where
  where (b > 0) b = cshift(b, 3) + eoshift(b, -2)
  forall (i = 2:n, b(i) /= 0) b(i) = b(i-1) + weights(mod(i, 3) - 1)
  forall (i = 1:m, j = 1:m) grid(i, j) = grid(j, i) + table(2, 1 + mod(j, 3))
  !$acc end kernels
  call compare('where and forall')

  !$acc kernels
  total = sum(grid, mask=grid > 0)
  largest = maxval(abs(a)) - minval(b)
  inner = dot_product(a, b)
  positives = count(grid > 0)
  some = any(a == a(7)); every = all(b > 0)
  place = maxloc(grid)
  spot = minloc(a, 1) + findloc(order, 8, 1)
  rows = sum(grid, 1) + matmul(b, grid)
  turned = transpose(grid)
  !$acc end kernels
  if (total /= sum(grid, mask=grid > 0) .or. largest /= maxval(abs(a)) - minval(b)) error stop 'sum, maxval'
  if (inner /= dot_product(a, b) .or. positives /= count(grid > 0)) error stop 'dot_product, count'
  if (.not. some .or. (every .neqv. all(b > 0))) error stop 'any, all'
  if (any(place /= maxloc(grid)) .or. spot /= minloc(a, 1) + findloc(order, 8, 1)) error stop 'locations'
  if (any(rows /= sum(grid, 1) + matmul(b, grid)) .or. any(turned /= transpose(grid))) error stop 'dim, matmul'

  ! The same statements, with a gang or a thread for each column or row.
  !$acc parallel loop gang
  do j = 1, m
    grid(:, j) = grid(:, j) + j
    rows(j) = sum(grid(::2, j))
  end do
  !$acc parallel loop
  do i = 1, n
    turned(1:3, i) = [a(i-1), b(i), real(size(grid, 2) + lbound(a, 1) + ubound(grid, 1), 8)]
    turned(2:4, i) = turned(1:3, i)*weights
  end do
  if (any(grid /= want_grid + spread([(j, j = 1, m)], 1, n)) .or. any(rows /= sum(grid(::2, :), 1))) error stop 'gangs'
  if (any(turned(2, :) /= 3*a) .or. any(turned(3, :) /= 5*b) .or. any(turned(4, :) /= 7*(m + n - 3))) error stop 'threads'
  print '(a)', 'ok'
contains
  subroutine compare(what)
    character(*), intent(in) :: what
    if (any(a /= want_a) .or. any(b /= want_b) .or. any(grid /= want_grid)) error stop what
  end subroutine
end program
