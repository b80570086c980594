! The fifteen workloads of loops.c as a Fortran programmer would write them, with the same sizes and checksums.
! Every loop carries an OpenACC and an OpenMP form. Prints: name, median microseconds, checksum.
! Usage: loops [shrink]   (shrink > 1 divides the edge lengths, for runs without a GPU)
module workloads
  implicit none
contains
  subroutine triad(n, a, b, c)
    integer(8), intent(in) :: n
    real(8), intent(in) :: a(n), b(n)
    real(8), intent(out) :: c(n)
    integer(8) :: i
    !$acc parallel loop present(a, b, c)
    !$omp target teams distribute parallel do
    do i = 1, n
      c(i) = a(i) + 0.4d0*b(i)
    end do
  end subroutine

  real(8) function dot(n, a, b)
    integer(8), intent(in) :: n
    real(8), intent(in) :: a(n), b(n)
    real(8) :: total
    integer(8) :: i
    total = 0
    !$acc parallel loop reduction(+:total) present(a, b)
    !$omp target teams distribute parallel do reduction(+:total)
    do i = 1, n
      total = total + a(i)*b(i)
    end do
    dot = total
  end function

  subroutine stencil_2d(n, a, c)
    integer, intent(in) :: n
    real(8), intent(in) :: a(n, n)
    real(8), intent(inout) :: c(n, n)
    integer :: i, j
    !$acc parallel loop collapse(2) present(a, c)
    !$omp target teams distribute parallel do collapse(2)
    do j = 2, n - 1
      do i = 2, n - 1
        c(i, j) = 4*a(i, j) + a(i-1, j) + a(i+1, j) + a(i, j-1) + a(i, j+1)
      end do
    end do
  end subroutine

  subroutine box_blur_9x9(n, a, c)
    integer, intent(in) :: n
    real(8), intent(in) :: a(n, n)
    real(8), intent(inout) :: c(n, n)
    real(8) :: total
    integer :: i, j, x, y
    !$acc parallel loop collapse(2) private(total) present(a, c)
    !$omp target teams distribute parallel do collapse(2) private(total)
    do j = 5, n - 4
      do i = 5, n - 4
        total = 0
        do y = -4, 4
          do x = -4, 4
            total = total + a(i+x, j+y)
          end do
        end do
        c(i, j) = total
      end do
    end do
  end subroutine

  subroutine stencil_3d_25(n, a, c)
    integer, intent(in) :: n
    real(8), intent(in) :: a(n, n, n)
    real(8), intent(inout) :: c(n, n, n)
    real(8) :: total
    integer :: i, j, k, r
    !$acc parallel loop collapse(3) private(total) present(a, c)
    !$omp target teams distribute parallel do collapse(3) private(total)
    do k = 5, n - 4
      do j = 5, n - 4
        do i = 5, n - 4
          total = a(i, j, k)
          do r = 1, 4
            total = total + (0.5d0 - 0.1d0*r)* &
                (a(i-r, j, k) + a(i+r, j, k) + a(i, j-r, k) + a(i, j+r, k) + a(i, j, k-r) + a(i, j, k+r))
          end do
          c(i, j, k) = total
        end do
      end do
    end do
  end subroutine

  subroutine multiply(n, a, b, c)
    integer, intent(in) :: n
    real(8), intent(in) :: a(n, n), b(n, n)
    real(8), intent(out) :: c(n, n)
    real(8) :: total
    integer :: i, j, k
    !$acc parallel loop collapse(2) private(total) present(a, b, c)
    !$omp target teams distribute parallel do collapse(2) private(total)
    do j = 1, n
      do i = 1, n
        total = 0
        do k = 1, n
          total = total + b(i, k)*a(k, j)
        end do
        c(i, j) = total
      end do
    end do
  end subroutine

  subroutine turn(n, a, c)
    integer, intent(in) :: n
    real(8), intent(in) :: a(n, n)
    real(8), intent(out) :: c(n, n)
    integer :: i, j
    !$acc parallel loop collapse(2) present(a, c)
    !$omp target teams distribute parallel do collapse(2)
    do j = 1, n
      do i = 1, n
        c(j, i) = a(i, j)
      end do
    end do
  end subroutine

  ! The nest is written in the order that suits the other language's array layout.
  subroutine strided_nest(n, a, b, c)
    integer, intent(in) :: n
    real(8), intent(in) :: a(n, n), b(n, n)
    real(8), intent(out) :: c(n, n)
    integer :: i, j
    !$acc parallel loop collapse(2) present(a, b, c)
    !$omp target teams distribute parallel do collapse(2)
    do i = 1, n
      do j = 1, n
        c(i, j) = a(i, j) + b(i, j)
      end do
    end do
  end subroutine

  subroutine matvec(n, a, b, c)
    integer, intent(in) :: n
    real(8), intent(in) :: a(n, n), b(n)
    real(8), intent(out) :: c(n)
    real(8) :: total
    integer :: i, j
    !$acc parallel loop gang private(total) present(a, b, c)
    !$omp target teams distribute private(total)
    do j = 1, n
      total = 0
      !$acc loop vector reduction(+:total)
      !$omp parallel do reduction(+:total)
      do i = 1, n
        total = total + a(i, j)*b(i)
      end do
      c(j) = total
    end do
  end subroutine

  subroutine histogram(n, a, c)
    integer(8), intent(in) :: n
    real(8), intent(in) :: a(n)
    real(8), intent(out) :: c(0:255)
    integer(8) :: i
    integer :: bin
    !$acc parallel loop present(c)
    !$omp target teams distribute parallel do
    do bin = 0, 255
      c(bin) = 0
    end do
    !$acc parallel loop private(bin) present(a, c)
    !$omp target teams distribute parallel do private(bin)
    do i = 1, n
      bin = int(a(i)*256)
      !$acc atomic update
      !$omp atomic update
      c(bin) = c(bin) + 1
    end do
  end subroutine

  ! A work array that lives for one call, as in most legacy subroutines.
  subroutine scratch_array(n, a, work, c)
    integer(8), intent(in) :: n
    real(8), intent(in) :: a(n)
    real(8), intent(out) :: work(n), c(n)
    integer(8) :: i
    !$acc data create(work) present(a, c)
    !$omp target data map(alloc: work)
    !$acc parallel loop
    !$omp target teams distribute parallel do
    do i = 1, n
      work(i) = 2*a(i)
    end do
    !$acc parallel loop
    !$omp target teams distribute parallel do
    do i = 1, n
      c(i) = work(n + 1 - i)
    end do
    !$omp end target data
    !$acc end data
  end subroutine

  subroutine round_trip(n, a)
    integer(8), intent(in) :: n
    real(8), intent(inout) :: a(n)
    !$acc update device(a)
    !$omp target update to(a)
    !$acc update self(a)
    !$omp target update from(a)
  end subroutine

  ! A time loop on a small grid: launch cost dominates.
  subroutine time_steps(n, steps, a, b, c)
    integer, intent(in) :: n, steps
    real(8), intent(in) :: a(n, n)
    real(8), intent(inout) :: b(n, n), c(n, n)
    integer(8) :: points
    integer :: step
    points = int(n, 8)*n
    call stencil_2d(n, a, c)
    do step = 1, steps
      call triad(points, a, c, b)
      call stencil_2d(n, a, c)
    end do
  end subroutine

  real(8) function device_checksum(n, c)
    integer(8), intent(in) :: n
    real(8), intent(inout) :: c(n)
    real(8) :: total
    integer(8) :: i
    total = 0
    !$acc parallel loop reduction(+:total) present(c)
    !$omp target teams distribute parallel do reduction(+:total)
    do i = 1, n
      total = total + c(i)*(1 + mod(i - 1, 7_8))
      c(i) = 0
    end do
    device_checksum = total
  end function
end module

program loops
  use workloads
  implicit none
  character(14), parameter :: names(15) = [character(14) :: 'triad', 'dot', 'stencil_2d', 'box_blur_9x9', &
      'stencil_3d_25', 'matmul', 'transpose', 'strided_nest', 'matvec', 'histogram', 'small_launch', 'small_dot', &
      'scratch_array', 'round_trip', 'time_steps']
  integer, parameter :: repeats(15) = [9, 9, 9, 9, 9, 5, 9, 9, 9, 3, 501, 501, 21, 3, 5]
  real(8), allocatable :: a(:), b(:), c(:), work(:)
  real(8) :: times(0:501), checksum
  character(16) :: argument
  integer(8) :: n, small, i, started, ended, rate
  integer(16) :: state
  integer :: shrink, edge_2d, edge_3d, edge_matmul, row, run

  shrink = 1
  call get_command_argument(1, argument)
  if (argument /= '') read (argument, *) shrink
  edge_2d = 8000/shrink
  edge_3d = 400/shrink
  edge_matmul = 2000/shrink
  n = int(edge_2d, 8)*edge_2d
  small = min(n, 4096_8)
  allocate (a(n), b(n), c(n), work(n))
  c = 0
  state = 1
  do i = 1, n
    state = iand(state*6364136223846793005_16 + 1442695040888963407_16, 2_16**64 - 1)
    a(i) = real(shiftr(state, 40), 8)/16777216
    b(i) = real(ibits(state, 16, 24), 8)/16777216
  end do

  !$acc data copyin(a, b, c)
  !$omp target data map(to: a, b, c)
  do row = 1, size(names)
    do run = 0, repeats(row)
      call system_clock(started, rate)
      select case (row)
      case (1); call triad(n, a, b, c)
      case (2); checksum = dot(n, a, b)
      case (3); call stencil_2d(edge_2d, a, c)
      case (4); call box_blur_9x9(edge_2d, a, c)
      case (5); call stencil_3d_25(edge_3d, a, c)
      case (6); call multiply(edge_matmul, a, b, c)
      case (7); call turn(edge_2d, a, c)
      case (8); call strided_nest(edge_2d, a, b, c)
      case (9); call matvec(edge_2d, a, b, c)
      case (10); call histogram(n, a, c)
      case (11); call triad(small, a, b, c)
      case (12); checksum = dot(small, a, b)
      case (13); call scratch_array(n/16, a, work, c)
      case (14); call round_trip(n, a)
      case (15); call time_steps(edge_2d/32, 200, a, b, c)
      end select
      call system_clock(ended)
      times(run) = 1d6*(ended - started)/rate
    end do
    select case (row)
    case (2, 12)
    case (14); checksum = a(n)
    case (15); checksum = device_checksum(n, b)
    case default; checksum = device_checksum(n, c)
    end select
    print '(a, f13.1, es17.9)', names(row), median(times(1:repeats(row))), checksum
  end do
  !$omp end target data
  !$acc end data
contains
  real(8) function median(values)
    real(8), intent(in) :: values(:)
    integer :: at
    median = minval(values, [(count(values <= values(at)) > size(values)/2, at = 1, size(values))])
  end function
end program
