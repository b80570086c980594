! Kernels of the kinds that solvers hold, none of which is in loops.c. Prints: name, best microseconds, GB/s, checksum.
! The rate counts each array once, so it can be set against the GPU's copy rate.
! Usage: pragmalift run solvers.f90 harness.f90 [-- shrink]   (shrink > 1 divides the edge lengths, for runs without a GPU)
module solver_kernels
  implicit none
  type particle
    real :: position(3), velocity(3), mass, charge
  end type
contains
  subroutine scale_single(x, y)
    real, intent(in) :: x(:)
    real, intent(inout) :: y(:)
    integer :: i
    !$acc parallel loop present(x, y)
    do i = 1, size(x)
      y(i) = 0.5*y(i) + x(i)
    end do
  end subroutine

  subroutine laplace_single(n, u, v)
    integer, intent(in) :: n
    real, intent(in) :: u(n, n, n)
    real, intent(inout) :: v(n, n, n)
    integer :: i, j, k
    !$acc kernels present(u, v)
    do k = 2, n - 1
      do j = 2, n - 1
        do i = 2, n - 1
          v(i, j, k) = u(i-1, j, k) + u(i+1, j, k) + u(i, j-1, k) + u(i, j+1, k) + u(i, j, k-1) + u(i, j, k+1) - 5*u(i, j, k)
        end do
      end do
    end do
    !$acc end kernels
  end subroutine

  subroutine sparse_rows(rows, starts, columns, values, x, y)
    integer, intent(in) :: rows, starts(rows + 1), columns(*)
    real(8), intent(in) :: values(*), x(rows)
    real(8), intent(out) :: y(rows)
    real(8) :: total
    integer :: row, at
    !$acc parallel loop gang private(total) default(present)
    do row = 1, rows
      total = 0
      !$acc loop vector reduction(+:total)
      do at = starts(row), starts(row + 1) - 1
        total = total + values(at)*x(columns(at))
      end do
      y(row) = total
    end do
  end subroutine

  subroutine bodies(n, x, force)
    integer, intent(in) :: n
    real, intent(in) :: x(n, 3)
    real, intent(out) :: force(n)
    real :: dx, dy, dz, total
    integer :: i, j
    !$acc parallel loop private(dx, dy, dz, total) present(x, force)
    do i = 1, n
      total = 0
      do j = 1, n
        dx = x(j, 1) - x(i, 1); dy = x(j, 2) - x(i, 2); dz = x(j, 3) - x(i, 3)
        total = total + dx*max(0.0, 1 - dx*dx - dy*dy - dz*dz)
      end do
      force(i) = abs(total)
    end do
  end subroutine

  subroutine tridiagonal(n, levels, diagonal, right, x)
    integer, intent(in) :: n, levels
    real(8), intent(in) :: diagonal(n, n, levels), right(n, n, levels)
    real(8), intent(out) :: x(n, n, levels)
    real(8) :: upper(levels), solved(levels)
    integer :: i, j, k
    !$acc parallel loop collapse(2) private(upper, solved) default(present)
    do j = 1, n
      do i = 1, n
        upper(1) = 1/(3 + diagonal(i, j, 1))
        solved(1) = right(i, j, 1)*upper(1)
        do k = 2, levels
          upper(k) = 1/(3 + diagonal(i, j, k) - upper(k - 1))
          solved(k) = (right(i, j, k) + solved(k - 1))*upper(k)
        end do
        do k = levels - 1, 1, -1
          solved(k) = solved(k) + upper(k)*solved(k + 1)
        end do
        do k = 1, levels
          x(i, j, k) = solved(k)
        end do
      end do
    end do
  end subroutine

  subroutine boundary_planes(n, u)
    integer, intent(in) :: n
    real(8), intent(inout) :: u(n, n, n)
    !$acc kernels present(u)
    u(1, :, :) = u(2, :, :) + 1
    u(:, 1, :) = u(:, 2, :) + 2
    u(:, :, 1) = u(:, :, 2) + 3
    !$acc end kernels
  end subroutine

  subroutine several_fields(density, momentum, energy)
    real(8), intent(in) :: density(:, :), momentum(:, :)
    real(8), intent(out) :: energy(:, :, :)
    integer :: i, j
    !$acc parallel loop default(present)
    do j = 1, size(energy, 2)
      do i = 1, size(energy, 1)
        energy(i, j, 1) = density(i, j) + momentum(i, j)
        energy(i, j, 2) = density(i, j)*momentum(i, j)
        energy(i, j, 3) = density(i, j) - 0.5d0*momentum(i, j)
      end do
    end do
  end subroutine

  subroutine push(n, particles, x)
    integer, intent(in) :: n
    type(particle), intent(inout) :: particles(n)
    real, intent(out) :: x(n)
    integer :: i
    !$acc parallel loop present(particles, x)
    do i = 1, n
      particles(i)%position = particles(i)%position + particles(i)%charge*particles(i)%velocity
      x(i) = particles(i)%position(2)
    end do
  end subroutine

  subroutine few_components(n, a, c)
    integer, intent(in) :: n
    real(8), intent(in) :: a(5, n, n)
    real(8), intent(out) :: c(5, n, n)
    integer :: m, i, j
    !$acc parallel loop collapse(3) present(a, c)
    do j = 1, n
      do i = 1, n
        do m = 1, 5
          c(m, i, j) = m*a(m, i, j)
        end do
      end do
    end do
  end subroutine

  real(8) function norms(n, a, b)
    integer, intent(in) :: n
    real(8), intent(in) :: a(n, n, n), b(n, n, n)
    real(8) :: squares, largest
    integer :: i, j, k
    squares = 0
    largest = 0
    !$acc parallel loop collapse(3) reduction(+:squares) reduction(max:largest) present(a, b)
    do k = 2, n - 1
      do j = 2, n - 1
        do i = 2, n - 1
          squares = squares + (a(i, j, k) - b(i, j, k))**2
          largest = max(largest, abs(a(i, j, k) - b(i, j, k)))
        end do
      end do
    end do
    norms = squares + largest
  end function

  real(8) function spectrum(n, a)
    integer, intent(in) :: n
    real(8), intent(in) :: a(n)
    real(8) :: bands(0:9)
    integer :: i, band
    bands = 0
    !$acc parallel loop reduction(+:bands) private(band) present(a)
    do i = 1, n
      band = int(10*a(i))
      bands(band) = bands(band) + a(i)
    end do
    spectrum = bands(3)
  end function
end module

program solvers
  use solver_kernels
  use harness
  implicit none
  character(16), parameter :: names(12) = [character(16) :: 'scale_single', 'laplace_single', 'sparse_rows', 'bodies', &
      'tridiagonal', 'boundary_planes', 'several_fields', 'push', 'few_components', 'norms', 'spectrum', 'tiny_laplace']
  real(8), allocatable, target :: a(:), b(:), c(:)
  real(8), pointer :: density(:, :), momentum(:, :), energy(:, :, :)
  real, allocatable :: x(:), y(:)
  integer, allocatable :: starts(:), columns(:)
  type(particle), allocatable :: particles(:)
  real(8) :: bytes, checksum
  integer :: side, i, row, run

  call set_sizes()
  side = int(sqrt(n/5.0))
  a = [(mod(i*613_8, 1009_8)/1009d0, i = 1, n)]
  b = a(n:1:-1)
  x = real(a)
  starts = [(1 + 27*i + mod(i, 5), i = 0, rows)]
  columns = [(1 + mod(i/27 + mod(i, 27)*3, rows), i = 1, n)]
  particles = [(particle([0, 0, 0], [1, 2, 3], 1, mod(i, 3)), i = 1, n/8)]
  allocate (c(n), y(n))
  density(1:side, 1:side) => a
  momentum(1:side, 1:side) => b
  energy(1:side, 1:side, 1:3) => c

  !$acc data copyin(a, b, x, starts, columns, particles) create(c, y)
  do row = 1, size(names)
    !$acc kernels
    c = 0
    y = 0
    !$acc end kernels
    call begin_row()
    checksum = 0
    do run = 1, 8
      call begin_run()
      select case (row)
      case (1); call scale_single(x, y); bytes = 12d0*n
      case (2); call laplace_single(edge, x, y); bytes = 8d0*n
      case (3); call sparse_rows(rows, starts, columns, a, b, c); bytes = (27*12d0 + 20)*rows
      case (4); call bodies(100*edge/shrink, x, y); bytes = 0
      case (5); call tridiagonal(2*edge, edge/4, a, b, c); bytes = 24d0*n
      case (6); call boundary_planes(edge, c); bytes = 48d0*edge**2
      case (7); call several_fields(density, momentum, energy); bytes = 40d0*side**2
      case (8); call push(n/8, particles, y); bytes = 68d0*(n/8)
      case (9); call few_components(side, a, c); bytes = 80d0*side**2
      case (10); checksum = norms(edge, a, b); bytes = 16d0*n
      case (11); checksum = spectrum(n, a); bytes = 8d0*n
      case (12); call laplace_single(18, x, y); bytes = 8d0*18**3
      end select
      call end_run()
    end do
    call end_row(names(row), bytes, checksum, c, y)
  end do
  !$acc end data
end program
