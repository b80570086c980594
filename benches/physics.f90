! Kernels in the styles of fluid, weather, particle and wave codes. Prints: name, best microseconds, GB/s, checksum.
! The rate counts each array once for each pass that the source makes over it.
! Usage: pragmalift run physics.f90 harness.f90 [-- shrink]   (shrink > 1 divides the edge lengths, for runs without a GPU)
module physics_kernels
  implicit none
  integer, parameter :: ex(0:8) = [0, 1, 0, -1, 0, 1, -1, -1, 1], ey(0:8) = [0, 0, 1, 0, -1, 1, 1, -1, -1]
  real(8), parameter :: weights(0:8) = [16, 4, 4, 4, 4, 1, 1, 1, 1]/36d0
  type patch
    integer :: nx, ny
    real(8), allocatable :: old(:, :), new(:, :)
  end type
contains
  real(8) function relax(n, sweeps, u, next)
    integer :: n, sweeps, i, j, sweep
    real(8) :: u(0:n - 1, 0:n - 1), next(0:n - 1, 0:n - 1), change
    do sweep = 1, sweeps
      change = 0
      !$acc parallel loop collapse(2) reduction(max:change) present(u, next)
      do j = 1, n - 2
        do i = 1, n - 2
          next(i, j) = 0.25d0*(u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1))
          change = max(change, abs(next(i, j) - u(i, j)))
        end do
      end do
      if (change < 0) exit
    end do
    relax = change
  end function

  real function pressure(n, p, coefficients, work)
    integer :: n, i, j, k
    real :: p(n, n, n), coefficients(n, n, n, 4), work(n, n, n), step, residual
    residual = 0
    !$acc kernels present(p, coefficients, work)
    do k = 2, n - 1
      do j = 2, n - 1
        do i = 2, n - 1
          step = coefficients(i, j, k, 1)*(p(i + 1, j, k) + p(i, j + 1, k) + p(i, j, k + 1)) &
              + coefficients(i, j, k, 2)*(p(i - 1, j, k) + p(i, j - 1, k) + p(i, j, k - 1)) &
              + coefficients(i, j, k, 3)*(p(i + 1, j + 1, k) - p(i + 1, j - 1, k) - p(i - 1, j + 1, k) + p(i - 1, j - 1, k) &
              + p(i, j + 1, k + 1) - p(i, j - 1, k + 1) - p(i, j + 1, k - 1) + p(i, j - 1, k - 1))
          step = step*coefficients(i, j, k, 4) - p(i, j, k)
          residual = residual + step*step
          work(i, j, k) = p(i, j, k) + 0.8*step
        end do
      end do
    end do
    !$acc end kernels
    pressure = residual
  end function

  subroutine lattice(n, f, g)
    integer :: n, i, j, q
    real(8) :: f(0:n - 1, 0:n - 1, 0:8), g(0:n - 1, 0:n - 1, 0:8), here(0:8), density, ux, uy, along
    !$acc parallel loop collapse(2) private(here) present(f, g)
    do j = 1, n - 2
      do i = 1, n - 2
        density = 1; ux = 0; uy = 0
        do q = 0, 8
          here(q) = f(i - ex(q), j - ey(q), q)
          density = density + here(q); ux = ux + ex(q)*here(q); uy = uy + ey(q)*here(q)
        end do
        ux = ux/density; uy = uy/density
        do q = 0, 8
          along = 3*(ex(q)*ux + ey(q)*uy)
          g(i, j, q) = 0.4d0*here(q) + 0.6d0*weights(q)*density*(1 + along + 0.5d0*along**2 - 1.5d0*(ux**2 + uy**2))
        end do
      end do
    end do
  end subroutine

  real(8) function conjugate_step(n, alpha, p, q, x, r)
    integer :: n, i
    real(8) :: alpha, p(n), q(n), x(n), r(n), norm
    norm = 0
    !$acc parallel loop present(x, p)
    do i = 1, n
      x(i) = x(i) + alpha*p(i)
    end do
    !$acc parallel loop present(r, q)
    do i = 1, n
      r(i) = r(i) - alpha*q(i)
    end do
    !$acc parallel loop reduction(+:norm) present(r)
    do i = 1, n
      norm = norm + r(i)*r(i)
    end do
    conjugate_step = norm
  end function

  subroutine array_statements(n, a, b, c, d)
    integer :: n
    real(8) :: a(n, n), b(n, n), c(n, n), d(n, n)
    !$acc kernels present(a, b, c, d)
    c = a*b
    d = c + a
    where (d > 1) d = 1
    c = c - d
    !$acc end kernels
  end subroutine

  subroutine sweep_along_rows(n, u, v)
    integer :: n, i, j, k
    real(8) :: u(n, n, n), v(n, n, n)
    !$acc parallel loop collapse(2) present(u, v)
    do k = 1, n
      do j = 1, n
        v(1, j, k) = u(1, j, k)
        do i = 2, n
          v(i, j, k) = u(i, j, k) + 0.5d0*v(i - 1, j, k)
        end do
      end do
    end do
  end subroutine

  subroutine integrate_columns(n, levels, heat, flux)
    integer :: n, levels, i, j, k
    real(8) :: heat(n, n, levels), flux(n, n, levels)
    !$acc kernels present(heat, flux)
    do k = 2, levels
      do j = 1, n
        do i = 1, n
          flux(i, j, k) = 0.5d0*flux(i, j, k - 1) + heat(i, j, k)
        end do
      end do
    end do
    !$acc end kernels
  end subroutine

  subroutine multiply_by_columns(n, a, b, c)
    integer :: n, i, j, k
    real :: a(n, n), b(n, n), c(n, n)
    !$acc kernels present(a, b, c)
    do j = 1, n
      do k = 1, n
        do i = 1, n
          c(i, j) = c(i, j) + a(i, k)*b(k, j)
        end do
      end do
    end do
    !$acc end kernels
  end subroutine

  subroutine element_derivatives(elements, matrix, u, du)
    integer :: elements, e, i, j, k, l
    real(8) :: matrix(8, 8), u(8, 8, 8, elements), du(8, 8, 8, elements), total
    !$acc parallel loop gang present(matrix, u, du)
    do e = 1, elements
      !$acc loop vector collapse(3) private(total)
      do k = 1, 8
        do j = 1, 8
          do i = 1, 8
            total = 0
            do l = 1, 8
              total = total + matrix(i, l)*u(l, j, k, e) + matrix(j, l)*u(i, l, k, e) + matrix(k, l)*u(i, j, l, e)
            end do
            du(i, j, k, e) = total
          end do
        end do
      end do
    end do
  end subroutine

  subroutine gravity(n, bodies, pull)
    integer :: n, i, j
    real :: bodies(4, n), pull(3, n), dx, dy, dz, scale, ax, ay, az
    !$acc parallel loop present(bodies, pull)
    do i = 1, n
      ax = 0; ay = 0; az = 0
      do j = 1, n
        dx = bodies(1, j) - bodies(1, i); dy = bodies(2, j) - bodies(2, i); dz = bodies(3, j) - bodies(3, i)
        scale = bodies(4, j)/sqrt(dx*dx + dy*dy + dz*dz + 0.01)**3
        ax = ax + scale*dx; ay = ay + scale*dy; az = az + scale*dz
      end do
      pull(1, i) = abs(ax); pull(2, i) = abs(ay); pull(3, i) = abs(az)
    end do
  end subroutine

  subroutine rows_with_no_inner_directive(rows, starts, columns, values, x, y)
    integer :: rows, starts(rows + 1), columns(*), row, at
    real(8) :: values(*), x(rows), y(rows), total
    !$acc parallel loop default(present)
    do row = 1, rows
      total = 0
      do at = starts(row), starts(row + 1) - 1
        total = total + values(at)*x(columns(at))
      end do
      y(row) = total
    end do
  end subroutine

  subroutine matrix_by_vector(n, a, x, y)
    integer :: n, i, j
    real(8) :: a(n, n), x(n), y(n), total
    !$acc parallel loop gang private(total) present(a, x, y)
    do i = 1, n
      total = 0
      !$acc loop vector reduction(+:total)
      do j = 1, n
        total = total + a(i, j)*x(j)
      end do
      y(i) = total
    end do
  end subroutine

  subroutine column_sums(n, a, y)
    integer :: n, i, j
    real(8) :: a(n, n), y(n), total
    !$acc parallel loop present(a, y)
    do j = 1, n
      total = 0
      do i = 1, n
        total = total + a(i, j)
      end do
      y(j) = total
    end do
  end subroutine

  subroutine deposit(n, x, cells, charge)
    integer :: n, cells, i, cell
    real(8) :: x(n), charge(0:cells), share
    !$acc parallel loop present(x, charge)
    do i = 1, n
      cell = int(x(i)*cells)
      share = x(i)*cells - cell
      !$acc atomic
      charge(cell) = charge(cell) + (1 - share)
      !$acc atomic
      charge(cell + 1) = charge(cell + 1) + share
    end do
  end subroutine

  subroutine compact(n, x, kept)
    integer :: n, i, count, place
    real(8) :: x(n), kept(n)
    count = 0
    !$acc parallel loop copy(count) present(x, kept)
    do i = 1, n
      if (x(i) > 0.5d0) then
        !$acc atomic capture
        count = count + 1
        place = count
        !$acc end atomic
        kept(place) = x(i)
      end if
    end do
  end subroutine

  subroutine swap_axes(n, a, b)
    integer :: n, i, j, k
    real(8) :: a(n, n, n), b(n, n, n)
    !$acc parallel loop collapse(3) present(a, b)
    do k = 1, n
      do j = 1, n
        do i = 1, n
          b(k, i, j) = a(i, j, k)
        end do
      end do
    end do
  end subroutine

  subroutine diffuse_patch(it)
    type(patch) :: it
    integer :: i, j
    !$acc parallel loop collapse(2) present(it)
    do j = 2, it%ny - 1
      do i = 2, it%nx - 1
        it%new(i, j) = it%old(i - 1, j) + it%old(i + 1, j) + it%old(i, j - 1) + it%old(i, j + 1) - 3*it%old(i, j)
      end do
    end do
  end subroutine

  subroutine cached_stencil(n, u, v)
    integer :: n, i, j
    real(8) :: u(n, n), v(n, n)
    !$acc parallel loop collapse(2) present(u, v)
    do j = 2, n - 1
      do i = 2, n - 1
        !$acc cache(u(i-1:i+1, j-1:j+1))
        v(i, j) = u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) - 3*u(i, j)
      end do
    end do
  end subroutine

  subroutine cached_rows(n, u, v)
    integer :: n, i, j
    real(8) :: u(n, n), v(n, n)
    !$acc parallel loop gang present(u, v)
    do j = 2, n - 1
      !$acc cache(u(1:n, j-1:j+1))
      !$acc loop vector
      do i = 2, n - 1
        v(i, j) = u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) - 3*u(i, j)
      end do
    end do
  end subroutine

  subroutine uncached_stencil(n, u, v)
    integer :: n, i, j
    real(8) :: u(n, n), v(n, n)
    !$acc parallel loop collapse(2) present(u, v)
    do j = 2, n - 1
      do i = 2, n - 1
        v(i, j) = u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) - 3*u(i, j)
      end do
    end do
  end subroutine

  subroutine driven_waves(n, steps, e, h)
    integer :: n, steps, step, i, j
    real :: e(n, n), h(n, n, 2)
    do step = 1, steps
      !$acc parallel loop collapse(2) present(e, h) async
      do j = 1, n - 1
        do i = 1, n - 1
          h(i, j, 1) = h(i, j, 1) - 0.5*(e(i, j + 1) - e(i, j))
          h(i, j, 2) = h(i, j, 2) + 0.5*(e(i + 1, j) - e(i, j))
        end do
      end do
      !$acc parallel loop collapse(2) present(e, h) async
      do j = 2, n - 1
        do i = 2, n - 1
          e(i, j) = e(i, j) + 0.5*(h(i, j, 2) - h(i - 1, j, 2) - h(i, j, 1) + h(i, j - 1, 1))
        end do
      end do
      !$acc parallel loop present(e) async
      do j = 1, n
        e(1, j) = sin(0.1*step)
      end do
    end do
    !$acc wait
  end subroutine

  subroutine few_terms(n, x, totals)
    integer :: n, i, m
    real(8) :: x(4, n), totals(n)
    !$acc parallel loop collapse(2) present(x, totals)
    do i = 1, n
      do m = 1, 4
        !$acc atomic
        totals(i) = totals(i) + x(m, i)
      end do
    end do
  end subroutine

  subroutine few_terms_nested(n, x, totals)
    integer :: n, i, m
    real(8) :: x(4, n), totals(n)
    !$acc parallel loop present(x, totals)
    do i = 1, n
      !$acc loop
      do m = 1, 4
        !$acc atomic
        totals(i) = totals(i) + x(m, i)
      end do
    end do
  end subroutine

  subroutine copied_for_one_loop(n, x, y)
    integer, intent(in) :: n
    real(8) :: x(n), y(n)
    integer :: i
    !$acc parallel loop copy(x, y)
    do i = 1, n
      y(i) = 2*x(i)
    end do
  end subroutine
end module

program physics
  use physics_kernels
  use harness
  implicit none
  character(20), parameter :: names(25) = [character(20) :: 'relax', 'small_relax', 'pressure', 'lattice', &
      'conjugate_step', 'array_statements', 'sweep_along_rows', 'integrate_columns', 'multiply_by_columns', &
      'element_derivatives', 'gravity', 'plain_sparse_rows', 'matrix_by_vector', 'column_sums', 'deposit', 'compact', &
      'swap_axes', 'derived_type', 'cached_stencil', 'uncached_stencil', 'driven_waves', 'few_terms', 'few_terms_nested', &
      'copied_for_one_loop', 'cached_rows']
  real(8), allocatable :: a(:), b(:), c(:), d(:), from(:), to(:)
  real, allocatable :: x(:), y(:), z(:)
  integer, allocatable :: starts(:), columns(:)
  type(patch) :: one
  real(8) :: bytes, checksum
  integer :: side, i, row, run

  call set_sizes()
  side = int(sqrt(dble(n)))
  a = [(mod(i*613_8, 1009_8)/1009d0, i = 1, n)]
  b = a(n:1:-1)
  x = real(a)
  z = real(b)
  from = a(:n/8)
  to = from
  starts = [(1 + 27*i + mod(i, 5), i = 0, rows)]
  columns = [(1 + mod(i/27 + mod(i, 27)*3, rows), i = 1, n)]
  allocate (c(n), d(n), y(n))
  one = patch(side, side, reshape(a, [side, side]), reshape(b, [side, side]))

  !$acc enter data copyin(one, one%old, one%new)
  !$acc data copyin(a, b, x, z, starts, columns) create(c, d, y)
  do row = 1, size(names)
    !$acc kernels
    c = 0
    d = 0
    y = 0
    !$acc end kernels
    call begin_row()
    checksum = 0
    do run = 1, 6
      bytes = 16d0*n
      call begin_run()
      select case (row)
      case (1); checksum = relax(side, 1, a, c)
      case (2); checksum = relax(side/32, 100, a, c); bytes = 0
      case (3); checksum = pressure(edge*5/8, x, z, y); bytes = 24d0*(edge*5/8)**3
      case (4); call lattice(side/3, a, c)
      case (5); checksum = conjugate_step(n, 0.5d0, a, b, c, d); bytes = 56d0*n
      case (6); call array_statements(side, a, b, c, d); bytes = 88d0*n
      case (7); call sweep_along_rows(edge, a, c)
      case (8); call integrate_columns(2*edge, edge/4, a, c); bytes = 24d0*n
      case (9); call multiply_by_columns(side/4, x, z, y); bytes = 0
      case (10); call element_derivatives(n/512, b, a, c)
      case (11); call gravity(100*edge/shrink, x, y); bytes = 0
      case (12); call rows_with_no_inner_directive(rows, starts, columns, a, b, c); bytes = (27*12d0 + 20)*rows
      case (13); call matrix_by_vector(side, a, b, c); bytes = 8d0*n
      case (14); call column_sums(side, a, c); bytes = 8d0*n
      case (15); call deposit(n, a, edge, c); bytes = 8d0*n
      case (16); call compact(n, a, c); bytes = 12d0*n
      case (17); call swap_axes(edge, a, c)
      case (18); call diffuse_patch(one)
      case (19); call cached_stencil(side, a, c)
      case (20); call uncached_stencil(side, a, c)
      case (21); call driven_waves(side/32, 300, y, y(n/2:)); bytes = 0
      case (22); call few_terms(n/4, a, c); bytes = 12d0*n
      case (23); call few_terms_nested(n/4, a, c); bytes = 12d0*n
      case (24); call copied_for_one_loop(n/8, from, to); bytes = 0
      case (25); call cached_rows(side, a, c)
      end select
      call end_run()
    end do
    call end_row(names(row), bytes, checksum, c, y)
  end do
  !$acc end data
end program
